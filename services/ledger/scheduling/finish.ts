import type { AgentMap } from '../../../shared/config/agent-map.ts';
import { hasBead, isLive, traceEvent, type Ending, type Run } from '../../../shared/domain/run.ts';
import type { RunEntry } from '../../../shared/domain/schemas/evidence.ts';
import type { ChainLink } from '../../../shared/domain/schemas/runs.ts';
import { bodyOf, openQuestions } from '../../../shared/domain/thread.ts';
import type { Output } from '../../../shared/protocol/catalog.ts';
import { runEntry } from '../../../shared/store/evidence.ts';
import { unique } from '../../../shared/support/lists.ts';
import { clip, oneLine } from '../../../shared/support/text.ts';
import { iso } from '../../../shared/support/time.ts';
import type { WritableStore } from '../writable-store.ts';
import { beadAfterRun } from './bead-after-run.ts';
import { giveAttemptsBack, outageShownBy } from './outages.ts';
import { decideOutcome, judge, UNCHANGED } from './outcome.ts';
import { logPauseChanges } from './pause-events.ts';
import { settle } from './settle.ts';

const MAX_NOTICES = 50;
const MAX_LOGGED_TEXT = 4000;

export interface FinishRequest {
  runId: string;
  /** Without one, the run's worker has fallen silent. */
  ending?: Ending;
  /** For a run whose worker fell silent: it is spared if it was renewed after this. */
  silentSince?: number;
}

type Finished = Output<'finishRun'>;

/** A worker that never reported never started its agent, so nothing was attempted. */
function endingOfSilence({ ending, reports }: Run): Ending {
  return ending ?? { kind: reports === 0 ? 'interrupted' : 'lost' };
}

function judged(
  store: WritableStore,
  agentMap: AgentMap | undefined,
  run: Run,
  ending: Ending,
): Pick<Run, 'outcome' | 'failure' | 'step'> {
  if (!hasBead(run)) return decideOutcome(run, ending, UNCHANGED);
  const bead = beadAfterRun(store, agentMap, run);
  const outage = outageShownBy(store, run, decideOutcome(run, ending, bead));
  const { progress, ...verdict } = judge(
    run,
    outage ? { kind: 'failed', failure: outage } : ending,
    bead,
    store.progress.get(run.beadId),
    Date.now(),
  );
  if (progress) store.progress.set(progress);
  else store.progress.drop(run.beadId);
  if (verdict.failure?.pause) store.roles.fault(run.role, verdict.failure);
  if (verdict.outcome === 'done' && run.capped) {
    const notice = { at: iso(), beadId: run.beadId, message: run.capped };
    store.notices.update((notices = []) => [notice, ...notices].slice(0, MAX_NOTICES));
  }
  return verdict;
}

function logEnd({ eventLog, progress, view }: WritableStore, run: Run): void {
  const { id: runId, beadId, role, outcome = 'failed', usage, step } = run;
  eventLog.append({ type: 'run-ended', runId, beadId, role, outcome, usage });
  if (beadId === undefined) return;
  if (step?.action === 'park')
    eventLog.append({ type: 'parked', beadId, reason: progress.get(beadId).reason ?? '' });
  if (outcome !== 'waiting') return;
  for (const question of openQuestions(view.thread(beadId)))
    eventLog.append({ type: 'question', beadId, runId, text: clip(bodyOf(question), MAX_LOGGED_TEXT) });
}

function seal(
  store: WritableStore,
  agentMap: AgentMap | undefined,
  live: Run,
  ending: Ending,
  append: (entry: RunEntry) => ChainLink,
): Run {
  const { runs, logs } = store;
  const closeReason = live.closeReason ?? (ending.kind === 'finished' ? ending.closeReason : undefined);
  const run: Run = { ...live, closeReason, ending: undefined };
  Object.assign(run, judged(store, agentMap, run, ending), {
    usage: ending.usage ?? run.usage,
    text: ending.text ?? run.text,
  });
  const detail = run.failure?.message ?? (run.outcome === 'done' ? run.closeReason : undefined);
  const event = traceEvent('finish', [run.outcome, detail && oneLine(detail)].filter(Boolean).join(': '));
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
  logEnd(store, run);
  return run;
}

/** Under one hold of the lock: judges each run, seals its evidence, and only then changes its bead. */
export async function finishBatch(store: WritableStore, requests: FinishRequest[]): Promise<Finished[]> {
  const { ledger, runs, evidence, roles } = store;
  const agentMap = await store.agentMap();
  const beadIds = runs.openBeads(requests.map(({ runId }) => runId));
  await ledger.refresh(beadIds);
  await ledger.loadThreads(beadIds);

  const ended = evidence.extend((append) => {
    const all = requests.map(({ runId, ending, silentSince }) => {
      const run = runs.get(runId);
      if (!isLive(run) || (silentSince !== undefined && runs.renewedAt(runId) >= silentSince)) return run;
      return seal(store, agentMap, run, ending ?? endingOfSilence(run), append);
    });
    if (agentMap) logPauseChanges(store, agentMap);
    return all;
  });
  const sealed = ended.filter((run): run is Run => run?.outcome !== undefined);
  const working = unique(sealed.filter(({ outcome }) => outcome === 'done').map(({ role }) => role));
  for (const role of working) roles.recover(role, ({ until }) => until <= Date.now());

  const open = runs.openAmong(sealed.map(({ id }) => id));
  const unsettled = await settle(store, [
    ...new Map(sealed.filter(({ id }) => open.has(id)).map((run) => [run.id, run])).values(),
  ]);
  await giveAttemptsBack(store).catch((error: unknown) => store.events.emit('fault', error));
  return ended.map((run) => ({
    outcome: run?.outcome,
    failure: run?.failure,
    parked: run?.step?.action === 'park',
    settled: !run || !unsettled.has(run.id),
  }));
}

const FINISHES = { batch: finishBatch };

export function finishRun(store: WritableStore, request: FinishRequest): Promise<Finished> {
  return store.writer.batched(FINISHES, request);
}
