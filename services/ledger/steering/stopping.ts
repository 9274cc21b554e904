// Stops the fleet's work on a bead, wherever that work stands. The caller holds the lock.
import { isLive } from '../../../shared/domain/run.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import { isHeldByFleet } from '../../../shared/reports/dropping.ts';
import { requireStanding } from '../../../shared/store/view/view.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { cancelSubmission } from '../landing/steering.ts';
import { finishBatch } from '../scheduling/finish.ts';
import { park } from '../scheduling/park.ts';
import type { WritableStore } from '../writable-store.ts';

/** Work that is being put on its branch cannot be stopped, so this is asked before anything is changed. */
export function requireNoneLanding(
  { mergeQueues }: WritableStore,
  ids: readonly string[],
  verb: string,
): void {
  const named = new Set(ids);
  for (const { submissions, branch } of mergeQueues.all()) {
    const late = submissions.find(({ beadId, maybeLanded }) => maybeLanded && named.has(beadId));
    if (late)
      throw new RouseError(
        'conflict',
        `It is too late to ${verb} ${late.beadId}: its work is being put on ${branch}.`,
      );
  }
}

/** A live agent is stopped by its worker, and the run's bead is parked when it has ended. */
export async function stopRun(store: WritableStore, runId: string, actor: string): Promise<void> {
  store.runs.amend(runId, { cancelledBy: actor });
  if (store.runs.require(runId).state === 'created') await finishBatch(store, [{ runId }]);
}

/** Withdraws a bead's submission, or stops its live run. Returns that run's id, if there was one. */
export async function stopWorkOn(
  store: WritableStore,
  id: string,
  actor: string,
): Promise<string | undefined> {
  const agentMap = await store.agentMap();
  const withdrawn = agentMap && cancelSubmission(store, agentMap, id, actor);
  if (withdrawn) {
    await finishBatch(store, [{ runId: withdrawn }]);
    return withdrawn;
  }
  const run = store.runs.openOn(id);
  if (!isLive(run)) return undefined;
  await stopRun(store, run.id, actor);
  return run.id;
}

/** Stops the work on a bead, or else parks it at once. Undefined if the fleet would not have worked on it. */
export async function stopBead(
  store: WritableStore,
  id: string,
  reason: string,
  { actor, request }: Caller,
): Promise<{ runId?: string } | undefined> {
  const runId = await stopWorkOn(store, id, actor);
  if (runId) return { runId };
  // The outcome of a run that has just ended goes to the ledger first, or it would undo the parking.
  const ended = store.runs.openOn(id);
  if (ended) await finishBatch(store, [{ runId: ended.id }]);
  const standing = requireStanding(store.view, id);
  if (standing.bead.status !== 'open' && !isHeldByFleet(store, standing)) return undefined;
  await park(store, id, reason, `${request} ${id}`);
  return {};
}
