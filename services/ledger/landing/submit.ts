import { checkTermsOf, type LandingAgent } from '../../../shared/config/check-terms.ts';
import type { BeadRun } from '../../../shared/domain/run.ts';
import type { Store } from '../../../shared/store/store.ts';

/** Puts a run's work in its merge queue, within the transaction that seals the run. */
export function submit({ mergeQueues, view, eventLog }: Store, agent: LandingAgent, run: BeadRun): void {
  const { id: runId, beadId, work, attempt, reverts } = run;
  const queue = mergeQueues.get(agent.repo, agent.merge);
  queue.submissions.push({
    ...checkTermsOf(agent),
    runId,
    beadId,
    priority: view.bead(beadId)?.priority ?? 2,
    arrival: queue.version,
    base: reverts?.commits.at(-1) ?? work?.base,
    // A bead that has failed before is likely to again, and would take a whole batch with it.
    stage: attempt > 1 && agent.verify ? { kind: 'alone', failures: 0 } : { kind: 'waiting' },
    passedOver: 0,
    pushed: [],
    // A person has asked for a revert, so nobody else needs to agree.
    ...(reverts && { reverts: true, approved: true }),
  });
  mergeQueues.save(queue);
  eventLog.append({ type: 'submitted', beadId, runId, branch: agent.merge });
}
