// Reading runs and their evidence.
import type { Run } from '../../../shared/domain/run.ts';
import type { FleetEvent } from '../../../shared/domain/schemas/events.ts';
import type { Pruned, Pruning, Verification } from '../../../shared/domain/schemas/evidence.ts';
import type { RunFilter, RunPage, RunPaging } from '../../../shared/domain/schemas/runs.ts';
import type { Input, Output } from '../../../shared/protocol/catalog.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import { outputOf } from '../../../shared/reports/output.ts';
import { KeptWorkspaces } from '../../../shared/store/kept-workspaces.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { pruneEvidence } from '../evidence/prune.ts';
import { releaseReserveIfFull } from '../evidence/reserve.ts';
import { verifyEvidence } from '../evidence/verify.ts';
import type { WritableStore } from '../writable-store.ts';

export function listRuns({ runs }: WritableStore, filter: RunFilter): Run[] {
  return runs.list(filter);
}

export function pageOfRuns({ runs }: WritableStore, paging: RunPaging): RunPage {
  return runs.page(paging);
}

export function runsOf({ runs }: WritableStore, { id }: { id: string }): Run[] {
  const run = runs.get(id);
  return run ? [run] : runs.list({ beadId: id });
}

export function output(
  store: WritableStore,
  { runId, from }: { runId: string; from?: number },
): Output<'output'> {
  return outputOf(store, runId, { from });
}

export function evidenceBytes({ evidence }: WritableStore, { sha256 }: { sha256: string }): string {
  const bytes = evidence.bytes(sha256);
  if (!bytes)
    throw new RouseError('not_found', `No evidence has the digest ${sha256}. It may have been pruned.`);
  return bytes.toString('base64');
}

export function evidenceOf(store: WritableStore, input: { id: string }): Output<'evidenceOf'> {
  return runsOf(store, input)
    .reverse()
    .flatMap((run) =>
      run.evidence.map(({ seq, sha256 }) => {
        const record = store.evidence.record(seq);
        if (!record || record.kind === 'prune')
          throw new RouseError('conflict', `The record of ${run.id} is gone. Run 'rouse verify'.`);
        return { sha256, ...record };
      }),
    );
}

export function events({ eventLog }: WritableStore, { after, limit }: Input<'events'>): FleetEvent[] {
  return eventLog.after(after, limit);
}

export async function verify(store: WritableStore, { anchor }: { anchor?: string }): Promise<Verification> {
  const result = await verifyEvidence(store, anchor);
  if (!result.ok || result.records > 0) return result;
  const message = `${store.stateDir} holds no evidence. If runs have ended here, it has been deleted or replaced.`;
  return { ...result, ok: false, faults: [{ message }] };
}

export async function prune(store: WritableStore, pruning: Pruning, { actor }: Caller): Promise<Pruned> {
  if (!pruning.dryRun) releaseReserveIfFull(store.stateDir);
  const pruned = await pruneEvidence(store, pruning, actor);
  const workspaces = pruning.work ? new KeptWorkspaces(store.db).discard(pruning.before, pruning.dryRun) : [];
  return { ...pruned, workspaces };
}
