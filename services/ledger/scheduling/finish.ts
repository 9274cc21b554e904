import type { AgentMap } from '../../../shared/config/agent-map.ts';
import type { Failure } from '../../../shared/domain/failure.ts';
import {
  hasBead,
  isLive,
  OUTPUT_FILE,
  traceEvent,
  type Ending,
  type Outcome,
  type Run,
} from '../../../shared/domain/run.ts';
import { runEntry, type ChainLink, type RunEntry } from '../../../shared/store/evidence.ts';
import { unique } from '../../../shared/support/lists.ts';
import { oneLine } from '../../../shared/support/text.ts';
import { iso } from '../../../shared/support/time.ts';
import type { WritableStore } from '../writable-store.ts';
import { beadAfterRun } from './bead-after-run.ts';
import { judge } from './outcome.ts';
import { settle } from './settle.ts';

const MAX_NOTICES = 50;

export interface FinishRequest {
  runId: string;
  /** Without one, the run's worker has fallen silent. */
  ending?: Ending;
  /** For a run whose worker fell silent: it is spared if it was renewed after this. */
  silentSince?: number;
}

export interface Finished {
  outcome?: Outcome;
  failure?: Failure;
  parked: boolean;
  /** False while the outcome has not reached the ledger. The ledger service keeps trying. */
  settled: boolean;
}

/** A worker that never reported never started its agent, so nothing was attempted. */
function endingOfSilence({ ending, reports, worker = 'its worker' }: Run): Ending {
  if (ending) return ending;
  if (reports === 0) return { passed: false, interrupted: true };
  return {
    passed: false,
    lost: true,
    failure: { class: 'environment_blocker', message: `The run was lost: ${worker} fell silent.` },
  };
}

function judged(
  store: WritableStore,
  agentMap: AgentMap | undefined,
  run: Run,
  ending: Ending,
): Pick<Run, 'outcome' | 'failure' | 'step'> {
  if (!hasBead(run)) {
    const outcome = run.cancelledBy
      ? 'cancelled'
      : ending.passed
        ? 'done'
        : ending.failure
          ? 'failed'
          : 'interrupted';
    return { outcome, failure: ending.failure };
  }
  const { progress, ...verdict } = judge(
    run,
    ending,
    beadAfterRun(store, agentMap, run),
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

function seal(
  store: WritableStore,
  agentMap: AgentMap | undefined,
  live: Run,
  ending: Ending,
  append: (entry: RunEntry) => ChainLink,
): Run {
  const { runs, evidence } = store;
  const run: Run = { ...live, closeReason: live.closeReason ?? ending.closeReason, ending: undefined };
  Object.assign(run, judged(store, agentMap, run, ending), {
    usage: ending.usage ?? run.usage,
    text: ending.text ?? run.text,
  });
  const detail = run.failure?.message ?? (run.outcome === 'done' ? run.closeReason : undefined);
  const event = traceEvent('finish', [run.outcome, detail && oneLine(detail)].filter(Boolean).join(': '));
  Object.assign(run, { state: 'finished', finishedAt: event.at, trace: [...run.trace, event] });
  if (run.reports > 0) {
    run.artifacts = [...run.artifacts, evidence.keep(OUTPUT_FILE, Buffer.from(runs.output(run.id)))];
    runs.dropOutput(run.id);
  }
  run.evidence = [append(runEntry('run', run, run.artifacts))];
  if (run.runner === 'sim') {
    Object.assign(run, {
      state: 'cleaned',
      trace: [...run.trace, traceEvent('cleanup', 'It had no workspace')],
    });
  }
  runs.save(run);
  store.activity.add(run);
  return run;
}

/** Under one hold of the lock: judges each run, seals its evidence, and only then changes its bead. */
export async function finishBatch(store: WritableStore, requests: FinishRequest[]): Promise<Finished[]> {
  const { ledger, runs, evidence, roles } = store;
  const agentMap = await store.agentMap();
  const beadIds = runs.openBeads(requests.map(({ runId }) => runId));
  await ledger.refresh(beadIds);
  await ledger.loadThreads(beadIds);

  const ended = evidence.extend((append) =>
    requests.map(({ runId, ending, silentSince }) => {
      const run = runs.get(runId);
      if (!isLive(run) || (silentSince !== undefined && runs.renewedAt(runId) >= silentSince)) return run;
      return seal(store, agentMap, run, ending ?? endingOfSilence(run), append);
    }),
  );
  const sealed = ended.filter((run): run is Run => run?.outcome !== undefined);
  const working = unique(sealed.filter(({ outcome }) => outcome === 'done').map(({ role }) => role));
  for (const role of working) roles.recover(role, ({ until }) => until <= Date.now());

  const open = runs.openAmong(sealed.map(({ id }) => id));
  const unsettled = await settle(store, [
    ...new Map(sealed.filter(({ id }) => open.has(id)).map((run) => [run.id, run])).values(),
  ]);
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
