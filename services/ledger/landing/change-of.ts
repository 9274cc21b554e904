import type { BeadRun } from '../../../shared/domain/run.ts';
import type { Change } from '../../../shared/protocol/operations/landing.ts';
import type { Submission } from '../../../shared/store/merge-queues.ts';
import type { Store } from '../../../shared/store/store.ts';

/** All that a worker needs in order to make a submission's commit. */
export function changeOf({ runs, view }: Store, submission: Submission): Change {
  const { runId, beadId, pushed, protectedFiles, reverts: isRevert } = submission;
  const { closeReason, claim, finishedAt = '', work, reverts } = runs.require(runId) as BeadRun;
  return {
    runId,
    beadId,
    title: view.bead(beadId)?.title ?? beadId,
    reason: reverts?.reason ?? closeReason,
    actor: reverts?.by ?? claim.actor,
    submittedAt: finishedAt,
    work,
    reverts: reverts?.commits,
    screen: !isRevert && !protectedFiles,
    pushed,
  };
}
