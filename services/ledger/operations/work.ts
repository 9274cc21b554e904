// What the watcher and the workers ask. Only a claim and a finish wait for the ledger's lock.
import { isOurs } from '../../../shared/domain/claim.ts';
import { hasBead, isLive, traceEvent, type Run, type TraceEvent } from '../../../shared/domain/run.ts';
import { runEntry } from '../../../shared/store/evidence.ts';
import {
  candidatesAfter,
  changesSince,
  type Candidate,
  type Changes,
} from '../../../shared/store/startable.ts';
import { StoredValue } from '../../../shared/store/stored-value.ts';
import type { WorkerInfo } from '../../../shared/store/workers.ts';
import { beadAfterRun } from '../scheduling/bead-after-run.ts';
import { pendingOutcomeOf } from '../scheduling/outcome.ts';
import type { WritableStore } from '../writable-store.ts';
import { refreshView } from './locked-write.ts';

export { startRun } from '../scheduling/claim.ts';
export { finishRun } from '../scheduling/finish.ts';

export interface Upload {
  name: string;
  base64: string;
  executable?: boolean;
}

export interface Report extends Partial<
  Pick<Run, 'closeReason' | 'checkpoint' | 'usage' | 'text' | 'ending'>
> {
  runId: string;
  /** Counts from 1, so that a repeat is known. */
  sequence: number;
  events?: TraceEvent[];
  output?: string;
  uploads?: Upload[];
  /** The agent works again after all, so an earlier run's request to close no longer counts. */
  reopened?: boolean;
  /** A merge hangs on the answer, so the bead is read afresh. */
  beforeMerge?: boolean;
}

export type PendingOutcome = ReturnType<typeof pendingOutcomeOf>;

export interface StopOrder {
  runId: string;
  why: 'cancelled' | 'superseded';
}

export interface Feed {
  seq: number;
  /** Tells one ledger's `seq` from another's. */
  source: string;
  paused: string[];
  /** Left out when there are too many, or none were asked for. */
  changes?: Changes;
}

export async function feed(store: WritableStore, { after }: { after?: number }): Promise<Feed> {
  const agentMap = await store.agentMap();
  return store.db.snapshot(() => ({
    seq: store.view.seq(),
    source: store.source.file,
    paused: agentMap ? [...store.roles.pauses(agentMap).keys()] : [],
    changes: after === undefined ? undefined : changesSince(store, after),
  }));
}

export function startable(
  store: WritableStore,
  { after }: { after?: Candidate },
): ReturnType<typeof candidatesAfter> {
  return candidatesAfter(store, after);
}

/** Renews the runs' leases, and answers with those that must stop. */
export function heartbeat(
  { db, runs, view, workers, roles, events }: WritableStore,
  { worker, runIds, leaving }: { worker: WorkerInfo; runIds: string[]; leaving?: boolean },
): StopOrder[] {
  return db.transaction(() => {
    if (leaving) workers.drop(worker.id);
    // A worker that has just started may have the program or the login that the last one lacked.
    else if (workers.see(worker) && roles.recover(worker.role, ({ guessed }) => guessed))
      events.emit('change');
    runs.renew(runIds);
    return runIds.flatMap((runId): StopOrder[] => {
      const run = runs.get(runId);
      const cancelled =
        run && (run.cancelledBy !== undefined || (hasBead(run) && !isOurs(view.bead(run.beadId), run.claim)));
      if (!isLive(run)) return [{ runId, why: 'superseded' }];
      return cancelled ? [{ runId, why: 'cancelled' }] : [];
    });
  });
}

function keepUploads({ evidence }: WritableStore, uploads: Upload[] = []): Run['artifacts'] {
  return uploads.map(({ name, base64, executable }) =>
    evidence.keep(name, Buffer.from(base64, 'base64'), executable),
  );
}

/** Adds to a live run, and says how it would end if the checks pass. */
export async function report(store: WritableStore, input: Report): Promise<PendingOutcome> {
  const { runId, sequence, events = [], output, uploads, reopened, beforeMerge, ...fields } = input;
  const { db, runs } = store;
  const agentMap = await store.agentMap();
  const ids = beforeMerge ? runs.openBeads([runId]) : undefined;
  if (ids) await refreshView(store, { ids, threads: ids });
  // A checkpoint is on disk before the merge that it covers.
  return (fields.checkpoint ? db.durably.bind(db) : db.transaction.bind(db))(() => {
    let run = runs.requireLive(runId);
    if (sequence > run.reports) {
      const artifacts = [...run.artifacts, ...keepUploads(store, uploads)];
      const closeReason = reopened ? undefined : (run.closeReason ?? fields.closeReason);
      run = {
        ...run,
        ...fields,
        ...(reopened && { checkpoint: undefined }),
        closeReason,
        artifacts,
        reports: sequence,
        trace: [...run.trace, ...events],
      };
      runs.save(run);
      if (output) runs.addOutput(runId, sequence, output);
    }
    runs.renew([runId]);
    return hasBead(run) ? pendingOutcomeOf(run, beadAfterRun(store, agentMap, run)) : undefined;
  });
}

/** Merges into one branch go one at a time. The lock is held until its run has ended. */
export function takeMergeLock(
  { db, runs }: WritableStore,
  { runId, branch }: { runId: string; branch: string },
): boolean {
  const mergeLock = new StoredValue<string>(db, `merging into ${branch}`);
  return db.transaction(() => {
    runs.requireLive(runId);
    const holder = runs.get(mergeLock.get() ?? '');
    if (isLive(holder) && !holder.ending && holder.id !== runId) return false;
    mergeLock.set(runId);
    return true;
  });
}

/** Seals files that were found in a workspace after its run had ended. */
export function salvageRun(
  store: WritableStore,
  { runId, uploads }: { runId: string; uploads: Upload[] },
): void {
  store.evidence.extend((append) => {
    const run = store.runs.requireEnded(runId);
    const link = append(runEntry('salvage', run, keepUploads(store, uploads)));
    store.runs.save({ ...run, evidence: [...run.evidence, link] });
  });
}

/** Notes what became of the run's workspace, and the `places` to which work was salvaged. It can be repeated. */
export function cleanRun(
  store: WritableStore,
  { runId, kept, places = [] }: { runId: string; kept?: string; places?: string[] },
): void {
  const fate = kept ? `Kept ${kept}, which holds work that could not be saved` : 'Removed the workspace';
  const message = places.length > 0 ? `${fate}. What was left in it is ${places.join(' and ')}` : fate;
  store.db.transaction(() => {
    const run = store.runs.requireEnded(runId);
    if (run.state !== 'cleaned')
      store.runs.save({ ...run, state: 'cleaned', trace: [...run.trace, traceEvent('cleanup', message)] });
  });
}
