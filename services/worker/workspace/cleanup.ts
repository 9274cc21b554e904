// A workspace goes only once what the agent left there is safe, even if its run was cut off.
import { WORKSPACE_FILES } from '../../../shared/domain/run.ts';
import type { Upload } from '../../../shared/domain/schemas/runs.ts';
import type { Client } from '../../../shared/protocol/client.ts';
import type { LeaseKeeper } from '../../../shared/protocol/lease-keeper.ts';
import { messageOf } from '../../../shared/support/errors.ts';
import { throttledWarning } from '../../../shared/support/log.ts';
import { loop, type Service } from '../../../shared/support/loop.ts';
import { Checkout } from '../git/checkout.ts';
import { baseEnvironment, grantedVariables } from '../process/environment.ts';
import { Masker } from '../process/mask.ts';
import { UPLOAD_BYTES, uploadOf } from '../run/reporter.ts';
import { collectFiles } from './files.ts';
import { collectLeftovers, type Keep } from './save.ts';
import { Workspace } from './workspace.ts';

/** Returns the places where the work went. */
async function salvage(client: Client, workspace: Workspace): Promise<string[]> {
  const { runId, beadId = '', repo, merge, actor = '', env = [] } = workspace.tag;
  const masker = new Masker(grantedVariables({ env }));
  const places = new Set<string>();
  let uploads: Upload[] = [];
  let bytesInHand = 0;
  const send = async (): Promise<void> => {
    if (uploads.length > 0) await client.salvageRun({ runId, uploads });
    [uploads, bytesInHand] = [[], 0];
  };
  const keep: Keep = async (name, bytes, executable) => {
    places.add('with the evidence');
    uploads.push(uploadOf(masker, name, bytes, executable));
    if ((bytesInHand += bytes.length) > UPLOAD_BYTES) await send();
  };

  let complete: boolean;
  if (repo) {
    // A branch of its own: a later run may be at work on the bead's.
    const checkout = await Checkout.reopen({
      repo,
      merge,
      beadId: `${beadId}-${runId}`,
      dir: workspace.dir,
      actor,
      env: baseEnvironment({ env }),
    });
    const { diff } = await checkout.save(`Unfinished work on ${beadId}`, masker);
    if (diff) places.add(`on the branch ${checkout.branch}`);
    ({ complete } = await collectLeftovers(checkout, workspace, keep));
  } else {
    ({ complete } = await collectFiles(workspace.dir, (path, ...file) =>
      keep(WORKSPACE_FILES + path, ...file),
    ));
  }
  await send();
  workspace.tag.work = complete ? 'saved' : 'kept';
  return [...places];
}

/** For a run that has been sealed. If this throws, the workspace stays for a later sweep. */
export async function cleanUp(client: Client, workspace: Workspace): Promise<void> {
  const places = workspace.tag.work ? [] : await salvage(client, workspace);
  const { runId, work } = workspace.tag;
  workspace.writeTag();
  if (work === 'saved') await workspace.remove();
  await client.cleanRun({ runId, kept: work === 'saved' ? undefined : workspace.root, places });
}

/** Cleans up after the dead workers of this role and host, once their runs have been sealed. */
export function sweepWorkspaces(
  { client, worker, log }: LeaseKeeper,
  workDir: string,
  role = worker.role,
): Service {
  const warn = throttledWarning(log);
  const sweep = async (): Promise<void> => {
    for (const workspace of Workspace.abandoned(workDir, role)) {
      try {
        const [run] = await client.runsOf({ id: workspace.tag.runId });
        if (run?.outcome) await cleanUp(client, workspace);
      } catch (error) {
        warn(`Cannot clean up ${workspace.root}: ${messageOf(error)}`);
      } finally {
        workspace.leave();
      }
    }
  };
  return loop(
    () => worker.leaseMs / 2,
    sweep,
    (error) => log.debug(messageOf(error)),
  );
}
