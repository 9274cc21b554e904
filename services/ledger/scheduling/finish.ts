import { isLive, reachedAgent, type Ending, type Run } from '../../../shared/domain/run.ts';
import type { Output } from '../../../shared/protocol/catalog.ts';
import { unique } from '../../../shared/support/lists.ts';
import type { WritableStore } from '../writable-store.ts';
import { giveAttemptsBack } from './outages.ts';
import { logPauseChanges } from './pause-events.ts';
import { sealRun, wouldSubmit } from './seal.ts';
import { settle } from './settle.ts';

export interface FinishRequest {
  runId: string;
  /** Without one, the run's worker has fallen silent. */
  ending?: Ending;
  /** For a run whose worker fell silent: it is spared if it was renewed after this, on the lease clock. */
  silentSince?: number;
}

type Finished = Output<'finishRun'>;

/** An ending that the worker recorded before it fell silent stands. If it never started its agent, nothing was attempted. */
function endingOfSilence(run: Run): Ending {
  // Safeguard: submission
  if (run.ending) return run.ending;
  const hasBegun = run.session ? run.reports > 0 : reachedAgent(run);
  return { kind: hasBegun ? 'lost' : 'interrupted' };
}

/** Under one hold of the lock: judges each run, seals its evidence, and only then changes its bead. */
export async function finishBatch(store: WritableStore, requests: FinishRequest[]): Promise<Finished[]> {
  const { ledger, runs, evidence, roles } = store;
  const agentMap = await store.agentMap();
  const submits = ({ runId, ending }: FinishRequest): boolean => {
    const run = runs.get(runId);
    return ending?.kind === 'finished' && isLive(run) && wouldSubmit(store, agentMap, run, ending);
  };
  // A submission is spared a call of bd: it writes nothing to its bead, which is read again before its work lands.
  if (!ledger.upstream || !requests.every(submits)) {
    const beadIds = runs.openBeads(requests.map(({ runId }) => runId));
    await ledger.refresh(beadIds);
    await ledger.loadThreads(beadIds);
  }

  const ended = evidence.extend((append) => {
    const all = requests.map(({ runId, ending, silentSince }) => {
      const run = runs.get(runId);
      if (!isLive(run) || (silentSince !== undefined && runs.renewedAt(runId) >= silentSince)) return run;
      return sealRun(store, agentMap, run, ending ?? endingOfSilence(run), append);
    });
    if (agentMap) logPauseChanges(store, agentMap);
    return all;
  });
  const sealed = ended.filter((run): run is Run => run?.outcome !== undefined);
  const working = unique(
    sealed.filter(({ outcome }) => outcome === 'done' || outcome === 'submitted').map(({ role }) => role),
  );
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

/** Carries to the ledger the outcomes that are sealed and not yet there. */
export async function settleSealedRuns(store: WritableStore): Promise<void> {
  await Promise.all(store.runs.unsettled().map((runId) => finishRun(store, { runId })));
}
