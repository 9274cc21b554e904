// A workspace goes only once what the agent left there is safe, even if its run was cut off.
import type { Desk } from '../desk/line.ts';
import type { Upload } from '../desk/work.ts';
import { Checkout } from '../git/checkout.ts';
import { WORKSPACE_FILES } from '../runs/run.ts';
import { messageOf } from '../support/errors.ts';
import { complainer } from '../support/log.ts';
import { loop, type Service } from '../support/loop.ts';
import { collectFiles } from '../workspace/files.ts';
import { Masker } from '../workspace/mask.ts';
import { Workspace } from '../workspace/workspace.ts';
import { baseEnvironment, grantedVariables } from './environment.ts';
import { UPLOAD_BYTES, uploadOf } from './reporter.ts';
import type { Shift } from './shift.ts';

/** Returns where the work went, if there was any. */
async function salvage(desk: Desk, workspace: Workspace): Promise<string | undefined> {
  const { runId, beadId = '', repo, merge, actor = '', env = [] } = workspace.tag;
  const masker = new Masker(grantedVariables({ env }));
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
    workspace.tag.work = (await checkout.leftovers()).submodules.length > 0 ? 'kept' : 'saved';
    return diff ? `on the branch ${checkout.branch}` : undefined;
  }
  let uploads: Upload[] = [];
  let [files, bytesInHand] = [0, 0];
  const send = async (): Promise<void> => {
    if (uploads.length > 0) await desk.salvageRun({ runId, uploads });
    [uploads, bytesInHand] = [[], 0];
  };
  const { complete } = await collectFiles(workspace.dir, async (path, bytes, executable) => {
    files++;
    uploads.push(uploadOf(masker, WORKSPACE_FILES + path, bytes, executable));
    if ((bytesInHand += bytes.length) > UPLOAD_BYTES) await send();
  });
  await send();
  workspace.tag.work = complete ? 'saved' : 'kept';
  return files > 0 ? 'with the evidence' : undefined;
}

/** For a run that has been sealed. If this throws, the workspace stays for a later sweep. */
export async function cleanUp(desk: Desk, workspace: Workspace): Promise<void> {
  const salvaged = workspace.tag.work ? undefined : await salvage(desk, workspace);
  const { runId, work } = workspace.tag;
  workspace.writeTag();
  if (work === 'saved') await workspace.remove();
  const fate =
    work === 'saved'
      ? 'Removed the workspace'
      : `Kept ${workspace.dir}, which holds work that could not be saved`;
  await desk.cleanRun({ runId, message: salvaged ? `${fate}. What was left in it is ${salvaged}` : fate });
}

/** Cleans up after the dead workers of this role and host, once their runs have been sealed. */
export function sweepWorkspaces({ desk, worker, log }: Shift, workDir: string, role = worker.role): Service {
  const complain = complainer(log);
  const sweep = async (): Promise<void> => {
    for (const workspace of Workspace.abandoned(workDir, role)) {
      try {
        const [run] = await desk.runsOf({ id: workspace.tag.runId });
        if (run?.outcome) await cleanUp(desk, workspace);
      } catch (error) {
        complain(`Cannot clean up ${workspace.root}: ${messageOf(error)}`);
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
