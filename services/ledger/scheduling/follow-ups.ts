// Changes that no worker asks for: a backoff ends, an answer or a review is relayed, a split bead's last child closes.
import { FLEET_ACTOR } from '../../../shared/domain/claim.ts';
import { isWork } from '../../../shared/domain/work.ts';
import type { Progress } from '../../../shared/store/progress.ts';
import { messageOf, RouseError } from '../../../shared/support/errors.ts';
import { clip } from '../../../shared/support/text.ts';
import { ViewEditor } from '../backends/view-editor.ts';
import { abandonLandingJob } from '../landing/operations.ts';
import { closeObstacle } from '../operations/rules.ts';
import { reviewFollowUps } from '../review/review-beads.ts';
import type { WritableStore } from '../writable-store.ts';
import { finishRun } from './finish.ts';
import { answersToRelay, relayAnswer } from './questions.ts';
import { runEach, stuckOn, type FollowUp } from './run-each.ts';

function finishedSplits({ progress }: WritableStore): Progress[] {
  const finished = `b.state = 'ready' AND b.family = 'closed'`;
  // One that is ready though parked has been reopened with plain bd.
  return [
    ...progress.held('split', finished),
    ...progress.held('parked', `${finished} AND p.doc ->> 'wasSplit'`),
  ];
}

/** Closes a split bead without a new run. The run that split it has already sealed its evidence. */
async function closeSplit(store: WritableStore, { beadId, claim }: Progress): Promise<void> {
  const { ledger, view } = store;
  const children = view.list({ parent: beadId }).flatMap(({ bead }) => (isWork(bead) ? bead.id : []));
  await ledger.refresh([beadId, ...children]);
  const actor = claim?.actor ?? FLEET_ACTOR;
  const standing = view.standing(beadId);
  if (standing?.state !== 'ready' || standing.family !== 'closed') return;
  const reason = `Split into ${clip(children.reverse().join(', '), 2000)}, which are all closed.`;
  if (!closeObstacle(view, standing, actor)) await ledger.close([{ id: beadId, reason }], actor);
  store.progress.drop(beadId);
}

export function endBackoffs({ view, progress }: WritableStore): void {
  if (progress.due().length === 0) return;
  ViewEditor.edit(view, (editor) => {
    for (const due of progress.due()) {
      progress.set({ ...due, hold: undefined, dueAt: undefined, reason: undefined });
      editor.touch([due.beadId]);
    }
  });
}

/** Each must be run under the lock. */
function dueFollowUps(store: WritableStore): FollowUp[] {
  return [
    ...answersToRelay(store).map((each) => ({ beadId: each.beadId, run: () => relayAnswer(store, each) })),
    ...finishedSplits(store).map((each) => ({ beadId: each.beadId, run: () => closeSplit(store, each) })),
    ...reviewFollowUps(store),
  ];
}

/** One that keeps failing does not count. */
export function hasFollowUps(store: WritableStore): boolean {
  return dueFollowUps(store).some((each) => !stuckOn(store, each));
}

/** Throws the last failure of a follow-up that keeps failing, if there is one. */
export function requireNoStuckFollowUp(store: WritableStore): void {
  for (const each of dueFollowUps(store)) {
    const stuck = stuckOn(store, each);
    if (stuck)
      throw new RouseError('unavailable', `Cannot go on with ${each.beadId}. ${messageOf(stuck.error)}`);
  }
}

/** Takes the lock only if there is something to write. */
export async function runFollowUps(store: WritableStore): Promise<void> {
  if (dueFollowUps(store).length > 0) await store.writer.exclusive(() => runEach(store, dueFollowUps(store)));
}

/** Ends the runs and landing jobs that nobody has renewed since `silentSince`, and settles those that a crash left sealed. */
export async function endSilentRuns(store: WritableStore, silentSince: number): Promise<string[]> {
  const jobs = await Promise.allSettled(
    store.mergeQueues.silentSince(silentSince).map((jobId) => abandonLandingJob(store, { jobId })),
  );
  const sealed = new Set(store.runs.unsettled());
  const ids = [...new Set([...store.runs.silentSince(silentSince), ...sealed])];
  const results = await Promise.all(ids.map((runId) => finishRun(store, { runId, silentSince })));
  // Only now, so that a job which cannot be ended keeps nothing else alive.
  for (const job of jobs) if (job.status === 'rejected') throw job.reason;
  return ids.filter((id, index) => !sealed.has(id) && results[index]?.outcome);
}
