// The handlers of `diff`, `approve`, `reject` and `revert`.
import type { Input, Output } from '../../../shared/protocol/catalog.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import { whyOf } from '../../../shared/reports/why.ts';
import { requireStanding } from '../../../shared/store/view/view.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { changeQueue, concludeSubmission } from '../landing/change-queue.ts';
import { requireMap } from '../landing/require-map.ts';
import { requireAsSeen } from '../operations/expected.ts';
import { lockedWrite, refreshView } from '../operations/locked-write.ts';
import { finishBatch } from '../scheduling/finish.ts';
import type { WritableStore } from '../writable-store.ts';
import { requestRevert } from './request-revert.ts';
import { approveSubmission, rejection } from './verdicts.ts';

export { reviewsOf as reviews } from '../../../shared/reports/reviews.ts';

export async function diff(store: WritableStore, { id }: Input<'diff'>): Promise<Output<'diff'>> {
  await refreshView(store, { ids: [id] });
  return (await import('../../../shared/reports/bead-change.ts')).changeOfBead(store, id);
}

export function approve(
  store: WritableStore,
  { id, commit = '', expected }: Input<'approve'>,
  caller: Caller,
): Promise<Output<'approve'>> {
  return lockedWrite(store, caller, [id], async () => {
    requireStanding(store.view, id);
    await requireAsSeen(store, 'review', { id, expected });
    const agentMap = await requireMap(store);
    const nothing = (): RouseError =>
      new RouseError('conflict', `There is nothing to approve. ${whyOf(store, agentMap, id).summary}`);
    const found = store.mergeQueues.submissionOf(id);
    if (!found) throw nothing();
    return changeQueue(store, agentMap, found.queue, ({ submissions }) => {
      const submission = submissions.find(({ beadId }) => beadId === id);
      if (submission?.stage.kind !== 'review') throw nothing();
      const present = store.runs.require(submission.runId).work?.commit ?? '';
      if (!present.startsWith(commit.toLowerCase()))
        throw new RouseError(
          'conflict',
          `The change of ${id} is now ${present.slice(0, 12)}, not ${commit}. Nothing was approved.`,
        );
      return { beadId: id, commit: approveSubmission(store, submission, caller.actor) };
    });
  });
}

export function reject(
  store: WritableStore,
  { id, text, expected }: Input<'reject'>,
  caller: Caller,
): Promise<Output<'reject'>> {
  return lockedWrite(store, caller, [id], async () => {
    await requireAsSeen(store, 'review', { id, expected });
    const agentMap = await requireMap(store);
    if (requireStanding(store.view, id).bead.status === 'closed')
      return { beadId: id, runId: requestRevert(store, agentMap, id, caller.actor, text), reverting: true };
    const submission = store.mergeQueues.submissionOf(id)?.submission;
    if (!submission || submission.maybeLanded)
      throw new RouseError(
        'conflict',
        `There is nothing to reject yet. ${whyOf(store, agentMap, id).summary}`,
      );
    const { runId } = submission;
    concludeSubmission(store, agentMap, runId, rejection(caller.actor, text));
    await finishBatch(store, [{ runId }]);
    return { beadId: id, runId, reverting: false };
  });
}

export function revert(
  store: WritableStore,
  { id, expected }: Input<'revert'>,
  caller: Caller,
): Promise<Output<'revert'>> {
  return lockedWrite(store, caller, [id], async () => {
    await requireAsSeen(store, 'review', { id, expected });
    return {
      beadId: id,
      runId: requestRevert(store, await requireMap(store), id, caller.actor),
      reverting: true,
    };
  });
}
