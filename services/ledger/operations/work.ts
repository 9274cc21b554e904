// The handlers of what the watcher and the workers ask. The catalog says what each is for.
import { isOurs } from '../../../shared/domain/claim.ts';
import { hasBead, isLive, traceEvent, type Artifact } from '../../../shared/domain/run.ts';
import type { Upload } from '../../../shared/domain/schemas/runs.ts';
import type { Input, Output } from '../../../shared/protocol/catalog.ts';
import { runEntry } from '../../../shared/store/evidence.ts';
import { leaseClock } from '../../../shared/store/lease-clock.ts';
import { candidatesAfter, changesSince } from '../../../shared/store/startable.ts';
import { tipGates } from '../landing/red-tip.ts';
import { rolesToHint } from '../pull-requests/schedule.ts';
import { beadAfterRun } from '../scheduling/bead-after-run.ts';
import { pendingOutcomeOf } from '../scheduling/outcome.ts';
import type { WritableStore } from '../writable-store.ts';

export { startRun } from '../scheduling/claim.ts';
export { finishRun } from '../scheduling/finish.ts';

export async function feed(store: WritableStore, { after }: Input<'feed'>): Promise<Output<'feed'>> {
  const agentMap = await store.agentMap();
  return store.db.snapshot(() => ({
    seq: store.view.seq(),
    source: store.source.file,
    paused: agentMap ? [...store.roles.pauses(agentMap).keys()] : [],
    gates: agentMap ? tipGates(store, agentMap) : [],
    landing: agentMap ? rolesToHint(store, agentMap) : [],
    changes: after === undefined ? undefined : changesSince(store, after),
  }));
}

export function watcherHeartbeat({ watcherSeenAt }: WritableStore): void {
  watcherSeenAt.set(leaseClock());
}

export function startable(store: WritableStore, { after }: Input<'startable'>): Output<'startable'> {
  return candidatesAfter(store, after);
}

export function heartbeat(
  { db, runs, view, workers, roles, mergeQueues, events }: WritableStore,
  { worker, runIds, leaving }: Input<'heartbeat'>,
): Output<'heartbeat'> {
  return db.transaction(() => {
    if (leaving) workers.drop(worker.id);
    // A worker that has just started may have the program or the login that the last one lacked.
    else if (workers.see(worker) && roles.recover(worker.role, ({ guessed }) => guessed))
      events.emit('change');
    runs.renew(runIds);
    return runIds.flatMap((runId): Output<'heartbeat'> => {
      const run = runs.get(runId);
      if (!run && mergeQueues.renewLease(runId)) return [];
      if (!isLive(run)) return [{ runId, why: 'superseded' }];
      const taken = hasBead(run) && !isOurs(view.bead(run.beadId), run.claim);
      return run.cancelledBy !== undefined || taken ? [{ runId, why: 'cancelled' }] : [];
    });
  });
}

function keepUploads({ evidence }: WritableStore, uploads: Upload[]): Artifact[] {
  return uploads.map(({ name, base64, executable }) =>
    evidence.keep(name, Buffer.from(base64, 'base64'), executable),
  );
}

export function appendToRun(
  store: WritableStore,
  { runId, sequence, events, output, transcript = '', agent, uploads }: Input<'appendToRun'>,
): void {
  const { db, runs, logs } = store;
  db.transaction(() => {
    const run = runs.requireLive(runId);
    runs.renew([runId]);
    if (sequence <= run.reports) return;
    const artifacts = [
      ...run.artifacts,
      ...keepUploads(store, uploads),
      ...logs.append(run, 'output', output),
      ...logs.append(run, 'transcript', transcript),
    ];
    runs.save({ ...run, ...agent, artifacts, reports: sequence, trace: [...run.trace, ...events] });
  });
}

export async function recordAgentExit(
  store: WritableStore,
  { runId, closeReason, ...lastWords }: Input<'recordAgentExit'>,
): Promise<Output<'recordAgentExit'>> {
  const { runs } = store;
  const agentMap = await store.agentMap();
  runs.amend(runId, { ...lastWords, closeReason: runs.requireLive(runId).closeReason ?? closeReason });
  const run = runs.requireLive(runId);
  return (hasBead(run) && pendingOutcomeOf(run, beadAfterRun(store, agentMap, run))) || null;
}

export function recordEnding({ runs }: WritableStore, { runId, ending }: Input<'recordEnding'>): void {
  runs.amend(runId, { ending });
}

/** Files that the run's records already hold are left out, so that neither a repeat nor a second sweep seals them again. */
export function salvageRun(store: WritableStore, { runId, uploads }: Input<'salvageRun'>): void {
  const { runs, evidence } = store;
  const keyOf = ({ name, sha256 }: Artifact): string => `${sha256} ${name}`;
  evidence.extend((append) => {
    const run = runs.requireEnded(runId);
    const sealed = new Set(run.evidence.flatMap(({ seq }) => evidence.artifactsOf(seq)).map(keyOf));
    const fresh = keepUploads(store, uploads).filter((file) => !sealed.has(keyOf(file)));
    if (fresh.length > 0)
      runs.save({ ...run, evidence: [...run.evidence, append(runEntry('salvage', run, fresh))] });
  });
}

export function cleanRun(store: WritableStore, { runId, kept, places = [] }: Input<'cleanRun'>): void {
  const fate = kept ? `Kept ${kept}, which holds work that could not be saved` : 'Removed the workspace';
  const message = places.length > 0 ? `${fate}. What was left in it is ${places.join(' and ')}` : fate;
  store.db.transaction(() => {
    const run = store.runs.requireEnded(runId);
    if (run.state !== 'cleaned')
      store.runs.save({ ...run, state: 'cleaned', trace: [...run.trace, traceEvent('cleanup', message)] });
  });
}
