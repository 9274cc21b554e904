// What a person's `cancel`, `retry` and `resume` do to the merge queues.
import type { AgentMap } from '../../../shared/config/agent-map.ts';
import { landsOn } from '../../../shared/config/check-terms.ts';
import type { MergeQueue } from '../../../shared/store/merge-queues.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { iso } from '../../../shared/support/time.ts';
import type { WritableStore } from '../writable-store.ts';
import { changeQueue } from './change-queue.ts';
import { lookAgain } from './due-jobs.ts';
import { forgetRedTip } from './red-tip.ts';

/** Withdraws a bead's submission, which parks the bead. Returns its run, if there was one. */
export function cancelSubmission(
  store: WritableStore,
  agentMap: AgentMap,
  beadId: string,
  by: string,
): string | undefined {
  const found = store.mergeQueues.submissionOf(beadId);
  if (!found) return undefined;
  return changeQueue(store, agentMap, found.queue, ({ submissions, branch }) => {
    const submission = submissions.find((each) => each.beadId === beadId);
    if (!submission) return undefined;
    if (submission.maybeLanded)
      throw new RouseError(
        'conflict',
        `It is too late to cancel ${beadId}: its work is being put on ${branch}.`,
      );
    store.runs.save({ ...store.runs.require(submission.runId), cancelledBy: by });
    return submission.runId;
  });
}

function tryAgain(queue: MergeQueue): void {
  lookAgain(queue);
  forgetRedTip(queue);
}

/** Has a submission that waits checked again, and makes its bead the one that gets a second try. False if the bead has none. */
export function retrySubmission(store: WritableStore, agentMap: AgentMap, beadId: string): boolean {
  const found = store.mergeQueues.submissionOf(beadId);
  // The first of several retries frees them all, so the others find their submissions waiting.
  if (!found || found.submission.maybeLanded) return false;
  changeQueue(store, agentMap, found.queue, (queue) => {
    store.progress.set({ ...store.progress.get(beadId), retriedAt: iso(), secondTry: undefined });
    tryAgain(queue);
  });
  return true;
}

/** Resuming is also the decision to use a merge branch that was not cut from `base`. */
export function resumeQueues(store: WritableStore, agentMap: AgentMap, roles: string[]): void {
  for (const found of store.mergeQueues.all()) {
    if (!agentMap.agents.some((agent) => roles.includes(agent.role) && landsOn(agent, found))) continue;
    changeQueue(store, agentMap, found, (queue) => {
      const base = queue.survey?.base;
      if (base?.problem?.kind === 'foreign') queue.following.accepted = base.name;
      tryAgain(queue);
    });
  }
}
