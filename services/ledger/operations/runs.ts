// Reading runs and their evidence.
import type { Run } from '../../../shared/domain/run.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import { outputOf, type Output } from '../../../shared/reports/output.ts';
import type { EvidenceRecord, RunEntry } from '../../../shared/store/evidence.ts';
import type { RunFilter } from '../../../shared/store/runs.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { pruneEvidence, type Pruned, type Pruning } from '../evidence/prune.ts';
import { verifyEvidence, type Verification } from '../evidence/verify.ts';
import type { WritableStore } from '../writable-store.ts';

export function listRuns({ runs }: WritableStore, filter: RunFilter): Run[] {
  return runs.list(filter);
}

/** A run by its id, or all the runs of a bead, the newest first. */
export function runsOf({ runs }: WritableStore, { id }: { id: string }): Run[] {
  const run = runs.get(id);
  return run ? [run] : runs.list({ beadId: id });
}

export function output(store: WritableStore, { runId, from }: { runId: string; from?: number }): Output {
  return outputOf(store, runId, from);
}

/** In base64. */
export function evidenceBytes({ evidence }: WritableStore, { sha256 }: { sha256: string }): string {
  const bytes = evidence.bytes(sha256);
  if (!bytes)
    throw new RouseError('not_found', `No evidence has the digest ${sha256}. It may have been pruned.`);
  return bytes.toString('base64');
}

/** The records that seal a run, or each run of a bead, the oldest first. */
export function evidenceOf(
  store: WritableStore,
  input: { id: string },
): (EvidenceRecord & RunEntry & { sha256: string })[] {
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

export function verify(store: WritableStore, { anchor }: { anchor?: string }): Promise<Verification> {
  return verifyEvidence(store, anchor);
}

export function prune(store: WritableStore, pruning: Pruning, { actor }: Caller): Pruned {
  return pruneEvidence(store, pruning, actor);
}
