// Reading runs and their evidence.
import type { Run } from '../../../shared/domain/run.ts';
import type { FleetEvent } from '../../../shared/domain/schemas/events.ts';
import type { Pruned, Pruning, Verification } from '../../../shared/domain/schemas/evidence.ts';
import type { RunFilter } from '../../../shared/domain/schemas/runs.ts';
import type { Input, Output } from '../../../shared/protocol/catalog.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import { outputOf } from '../../../shared/reports/output.ts';
import { KeptWorkspaces } from '../../../shared/store/kept-workspaces.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { pruneEvidence } from '../evidence/prune.ts';
import { verifyEvidence } from '../evidence/verify.ts';
import type { WritableStore } from '../writable-store.ts';

export function listRuns({ runs }: WritableStore, filter: RunFilter): Run[] {
  return runs.list(filter);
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

export function verify(store: WritableStore, { anchor }: { anchor?: string }): Promise<Verification> {
  return verifyEvidence(store, anchor);
}

export function prune(store: WritableStore, pruning: Pruning, { actor }: Caller): Pruned {
  if (!pruning.dryRun) store.eventLog.dropBefore(pruning.before);
  const workspaces = pruning.work ? new KeptWorkspaces(store.db).discard(pruning.before, pruning.dryRun) : [];
  return { ...pruneEvidence(store, pruning, actor), workspaces };
}
