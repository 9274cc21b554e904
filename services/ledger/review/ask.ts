// Decides who reviews a submission that has passed its check.
import type { AgentMap } from '../../../shared/config/agent-map.ts';
import { agentOfClaim } from '../../../shared/config/policy.ts';
import { PERSON } from '../../../shared/domain/review.ts';
import type { MergeQueue, Submission } from '../../../shared/store/merge-queues.ts';
import type { Store } from '../../../shared/store/store.ts';
import { plural } from '../../../shared/support/text.ts';
import { iso } from '../../../shared/support/time.ts';
import { noteOnRun } from '../landing/check-evidence.ts';
import { listed } from '../landing/endings.ts';

/** Undefined if the role in `review` may decide. */
function reasonForPerson(
  { progress }: Store,
  agentMap: AgentMap,
  submission: Submission,
): string | undefined {
  const { protectedFiles, review, role, beadId } = submission;
  if (protectedFiles) return `It changes protected files: ${listed(protectedFiles)}.`;
  if (review === PERSON) return 'The map asks for a review by a person.';
  if (review === role) return `The ${role} role does not review its own work.`;
  const { rejections = 0 } = progress.get(beadId);
  const most = agentOfClaim(agentMap, submission)?.limits.reviews ?? 0;
  return rejections < most ? undefined : `The ${review} role has sent it back ${plural(rejections, 'time')}.`;
}

/** Also for a submission whose reviewing role has come to no verdict. */
export function askPerson(store: Store, { stage, runId, beadId }: Submission, reason: string): void {
  if (stage.kind !== 'review') return;
  stage.asked = { at: iso(), reason };
  noteOnRun(store, runId, `Waits for a person. ${reason}`);
  const commit = store.runs.require(runId).work?.commit ?? stage.commit;
  store.eventLog.append({ type: 'review', beadId, runId, commit, reason });
}

export function askForReviews(store: Store, agentMap: AgentMap, queue: MergeQueue): void {
  for (const submission of queue.submissions) {
    const { stage, review: role, runId } = submission;
    if (stage.kind !== 'review' || (stage.asked && (!stage.asked.role || stage.asked.role === role)))
      continue;
    const reason = reasonForPerson(store, agentMap, submission);
    if (reason) {
      askPerson(store, submission, reason);
    } else {
      stage.asked = { at: iso(), role, reason: `The ${role} role reviews it.` };
      noteOnRun(store, runId, `Waits for the ${role} role to review it`);
    }
  }
}
