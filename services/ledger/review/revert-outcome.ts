// A revert goes through the merge queue as a run without an agent. This decides what follows from it.
import type { BeadRun, Run } from '../../../shared/domain/run.ts';
import type { MergeQueue } from '../../../shared/store/merge-queues.ts';
import { freshProgress } from '../../../shared/store/progress.ts';
import type { Store } from '../../../shared/store/store.ts';
import { iso } from '../../../shared/support/time.ts';
import { checkFailure, listed, returned } from '../landing/endings.ts';
import type { Decision } from '../landing/job-results.ts';
import type { Conclusion, Verdict } from '../scheduling/outcome.ts';
import { parkingComment } from '../scheduling/park.ts';

export function revertObstacle({ view }: Store, { beadId, cancelledBy }: BeadRun): string | undefined {
  if (cancelledBy !== undefined) return `${cancelledBy} cancelled that.`;
  return view.bead(beadId)?.status === 'closed' ? undefined : 'The bead was reopened meanwhile.';
}

export function conclusionOfRevert(decision: Decision, { branch }: MergeQueue, run: Run): Conclusion {
  const later = run.landing?.landedSince ?? [];
  const needs = later.length > 0 ? `${listed(later)} landed later, and needs it. ` : '';
  switch (decision.kind) {
    case 'landed':
      return { kind: 'passed' };
    case 'missing':
      return returned(`${branch} no longer holds its commit.`);
    case 'conflict':
      return returned(`${needs}Its lines have been changed since, in: ${listed(decision.files)}.`);
    default:
      return returned(needs + checkFailure(run, 'without it'));
  }
}

export function judgeRevert({ beadId, claim, reverts }: BeadRun, conclusion: Conclusion): Verdict {
  if (conclusion.kind === 'returned') {
    const message = `${beadId} was not reverted. ${conclusion.reason}`;
    return {
      outcome: 'returned',
      failure: { class: 'environment_blocker', message },
      step: { action: 'keep', comment: message },
    };
  }
  const { assignee } = claim.before;
  const progress = { ...freshProgress(beadId), retriedAt: iso() };
  const reverted = `${reverts?.by} reverted its work`;
  if (reverts?.reason === undefined) {
    const reason = `${reverted}.`;
    const step = { action: 'park', assignee, comment: parkingComment(beadId, reason) } as const;
    return { outcome: 'reverted', step, progress: { ...progress, hold: 'parked', reason } };
  }
  const comment = `${reverted}, and asks for changes: ${reverts.reason}`;
  return {
    outcome: 'reverted',
    step: { action: 'release', assignee, comment },
    progress: { ...progress, lastFailure: comment },
  };
}
