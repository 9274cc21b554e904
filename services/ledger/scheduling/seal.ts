// Judges a run, and seals its evidence in the same transaction as all that the fleet remembers of the outcome.
import type { AgentMap } from '../../../shared/config/agent-map.ts';
import { lands } from '../../../shared/config/check-terms.ts';
import { agentOfClaim } from '../../../shared/config/policy.ts';
import {
  hasBead,
  traceEvent,
  type BeadRun,
  type Ending,
  type Run,
  type TraceEvent,
} from '../../../shared/domain/run.ts';
import type { RunEntry } from '../../../shared/domain/schemas/evidence.ts';
import type { ChainLink } from '../../../shared/domain/schemas/runs.ts';
import { runEntry } from '../../../shared/store/evidence.ts';
import { oneLine } from '../../../shared/support/text.ts';
import { iso } from '../../../shared/support/time.ts';
import { namedLogs } from '../landing/check-evidence.ts';
import { submit } from '../landing/submit.ts';
import { judgeRevert } from '../review/revert-outcome.ts';
import type { WritableStore } from '../writable-store.ts';
import { beadAfterRun } from './bead-after-run.ts';
import { outageShownBy } from './outages.ts';
import {
  decideOutcome,
  judge,
  pendingOutcomeOf,
  UNCHANGED,
  type BeadAfterRun,
  type Conclusion,
} from './outcome.ts';

const MAX_NOTICES = 50;

type Judgement = Pick<Run, 'outcome' | 'failure' | 'step'>;
type Append = (entry: RunEntry) => ChainLink;

/** Work can be submitted only if the map has a merge branch for it. */
function conclusionFor(
  agentMap: AgentMap | undefined,
  run: BeadRun,
  ending: Ending,
  bead: BeadAfterRun,
): Conclusion {
  const isStranded =
    decideOutcome(run, ending, bead).outcome === 'submitted' &&
    !lands(agentMap && agentOfClaim(agentMap, run.claim));
  if (!isStranded) return ending;
  // Only a close needs the check. The bead's next run then does that without an agent.
  return pendingOutcomeOf(run, bead) === 'split'
    ? { kind: 'passed' }
    : {
        kind: 'returned',
        reason: 'The run ended before its finished work had been checked.',
        checkpoint: run.closeReason,
      };
}

/** Whether the run's work would join a merge queue, as the view stands. */
export function wouldSubmit(
  store: WritableStore,
  agentMap: AgentMap | undefined,
  run: Run,
  ending: Ending,
): boolean {
  if (!hasBead(run) || !lands(agentMap && agentOfClaim(agentMap, run.claim))) return false;
  return decideOutcome(run, ending, beadAfterRun(store, agentMap, run)).outcome === 'submitted';
}

function judgeEnding(
  store: WritableStore,
  agentMap: AgentMap | undefined,
  run: Run,
  ending: Ending,
): Judgement {
  if (!hasBead(run)) return decideOutcome(run, ending, UNCHANGED);
  const bead = beadAfterRun(store, agentMap, run);
  const outage = outageShownBy(store, run, decideOutcome(run, ending, bead));
  return judgeBeadRun(
    store,
    run,
    outage ? { kind: 'failed', failure: outage } : conclusionFor(agentMap, run, ending, bead),
    bead,
  );
}

function judgeBeadRun(
  store: WritableStore,
  run: BeadRun,
  conclusion: Conclusion,
  bead: BeadAfterRun,
): Judgement {
  const { progress, ...verdict } = run.reverts
    ? judgeRevert(run, conclusion)
    : judge(run, conclusion, bead, store.progress.get(run.beadId), Date.now());
  if (progress) store.progress.set(progress);
  else if (!run.reverts) store.progress.drop(run.beadId);
  if (verdict.failure?.pause) store.roles.fault(run.role, verdict.failure);
  const message = run.reverts ? verdict.failure?.message : verdict.outcome === 'done' && run.capped;
  if (message) {
    const notice = { at: iso(), beadId: run.beadId, message };
    store.notices.update((notices = []) => [notice, ...notices].slice(0, MAX_NOTICES));
  }
  return verdict;
}

function logEnd({ eventLog, progress }: WritableStore, run: Run): void {
  const { id: runId, beadId, role, outcome = 'failed', usage, step } = run;
  eventLog.append({ type: 'run-ended', runId, beadId, role, outcome, usage });
  if (beadId !== undefined && step?.action === 'park')
    eventLog.append({ type: 'parked', beadId, reason: progress.get(beadId).reason ?? '' });
}

function finishEvent({ outcome, failure, closeReason }: Run): TraceEvent {
  const detail = failure?.message ?? (outcome === 'done' ? closeReason : undefined);
  return traceEvent('finish', [outcome, detail && oneLine(detail)].filter(Boolean).join(': '));
}

export function sealRun(
  store: WritableStore,
  agentMap: AgentMap | undefined,
  live: Run,
  ending: Ending,
  append: Append,
): Run {
  const { runs, logs } = store;
  const closeReason = live.closeReason ?? (ending.kind === 'passed' ? ending.closeReason : undefined);
  const run: Run = { ...live, closeReason, ending: undefined };
  Object.assign(run, judgeEnding(store, agentMap, run, ending), {
    usage: ending.usage ?? run.usage,
    text: ending.text ?? run.text,
  });
  const event = finishEvent(run);
  Object.assign(run, { state: 'finished', finishedAt: event.at, trace: [...run.trace, event] });
  if (run.reports > 0) run.artifacts = [...run.artifacts, ...logs.close(run)];
  run.evidence = [append(runEntry('run', run, run.artifacts))];
  if (run.runner === 'sim') {
    Object.assign(run, {
      state: 'cleaned',
      trace: [...run.trace, traceEvent('cleanup', 'It had no workspace')],
    });
  }
  runs.save(run);
  store.activity.add(run);
  if (ending.kind === 'passed' && ending.flaky && hasBead(run))
    store.eventLog.append({ type: 'flaky', commit: run.work?.commit, beadIds: [run.beadId] });
  const agent =
    run.outcome === 'submitted' && hasBead(run) && agentMap ? agentOfClaim(agentMap, run.claim) : undefined;
  if (hasBead(run) && lands(agent)) submit(store, agent, run);
  else logEnd(store, run);
  return run;
}

/** Gives a submitted run its final outcome, and seals that with its checks. `settleSealedRuns` then changes its bead. */
export function sealLanding(
  store: WritableStore,
  agentMap: AgentMap,
  submitted: BeadRun,
  conclusion: Conclusion,
  append: Append,
): void {
  const { landing, artifacts, trace, evidence } = submitted;
  const run: Run = {
    ...submitted,
    ...judgeBeadRun(store, submitted, conclusion, beadAfterRun(store, agentMap, submitted)),
    concludedAt: iso(),
    artifacts: [...artifacts, ...namedLogs(landing)],
    landing: landing && { ...landing, trace: [], logs: [], failure: undefined },
  };
  run.trace = [...trace, ...(landing?.trace ?? []), finishEvent(run)];
  run.evidence = [...evidence, append(runEntry('landing', run, run.artifacts))];
  store.runs.save(run);
  store.runs.reopen(run.id);
  store.activity.remove(submitted);
  store.activity.add(run);
  logEnd(store, run);
}
