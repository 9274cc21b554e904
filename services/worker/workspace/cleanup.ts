// A workspace goes only once what the agent left there is safe, even if its run was cut off.
import type { Client } from '../../../shared/protocol/client.ts';
import type { LeaseKeeper } from '../../../shared/protocol/lease-keeper.ts';
import { messageOf } from '../../../shared/support/errors.ts';
import { throttledWarning } from '../../../shared/support/log.ts';
import { loop, type Service } from '../../../shared/support/loop.ts';
import { DAY } from '../../../shared/support/time.ts';
import { measureKept, reportKept } from './kept.ts';
import { emptyIdleSlots } from './pool.ts';
import { salvage } from './salvage.ts';
import { Workspace } from './workspace.ts';

/** A warm workspace that is this old belongs to an entry or a repository that is no longer in use. */
const IDLE_MS = 14 * DAY;

/** For a run that has been sealed. If this throws, the workspace stays for a later sweep. */
export async function cleanUp(client: Client, workspace: Workspace): Promise<void> {
  const places = workspace.tag.work ? [] : await salvage(client, workspace);
  const { runId, work } = workspace.tag;
  await (work === 'saved' ? workspace.remove() : workspace.keep());
  await client.cleanRun({ runId, kept: work === 'saved' ? undefined : workspace.root, places });
  if (work === 'saved') return;
  await measureKept(workspace);
  await reportKept(client, workspace.workDir);
}

/** Cleans up after the dead workers of this role and host, once their runs have been sealed. */
export function sweepWorkspaces(
  { client, worker, log }: LeaseKeeper,
  workDir: string,
  role = worker.role,
): Service {
  const warn = throttledWarning(log);
  const sweep = async (): Promise<void> => {
    for (const workspace of Workspace.abandoned(workDir, (tag) => tag.role === role && tag.work !== 'kept')) {
      try {
        const [run] = await client.runsOf({ id: workspace.tag.runId });
        if (run?.outcome) await cleanUp(client, workspace);
      } catch (error) {
        warn(`Cannot clean up ${workspace.root}: ${messageOf(error)}`);
      } finally {
        workspace.leave();
      }
    }
    await reportKept(client, workDir);
    await emptyIdleSlots(workDir, Date.now() - IDLE_MS);
  };
  return loop(
    () => worker.leaseMs / 2,
    sweep,
    (error) => log.debug(messageOf(error)),
  );
}
