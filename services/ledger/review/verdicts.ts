// An approval or a rejection, whether a person or a reviewing role gives it. Call these within `changeQueue`.
import { stageAfterPass, type Submission } from '../../../shared/store/merge-queues.ts';
import type { Store } from '../../../shared/store/store.ts';
import { iso } from '../../../shared/support/time.ts';
import { noteOnRun } from '../landing/check-evidence.ts';
import type { Conclusion } from '../scheduling/outcome.ts';

/** It belongs to the submission, so it survives a restacking and not another run. Returns the approved commit. */
export function approveSubmission(store: Store, submission: Submission, by: string): string {
  const { runId, stage } = submission;
  const commit = store.runs.require(runId).work?.commit ?? '';
  noteOnRun(store, runId, `Approved by ${by}, for the commit ${commit}`, () => ({
    approval: { by, commit, at: iso() },
  }));
  submission.approved = true;
  if (stage.kind === 'review') submission.stage = stageAfterPass(submission, stage);
  return commit;
}

export function rejection(by: string, text: string): Conclusion {
  const reason = `${by} has reviewed this work, and asks for changes: ${text}`;
  return { kind: 'returned', reason, comment: reason };
}
