// Reading runs and their evidence.
import type { Books } from '../books/books.ts';
import { outputOf, type Output } from '../reports/output.ts';
import type { Run } from '../runs/run.ts';
import type { RunFilter } from '../runs/store.ts';
import { RouseError } from '../support/errors.ts';

export function listRuns({ runs }: Books, filter: RunFilter): Run[] {
  return runs.list(filter);
}

/** A run by its id, or all the runs of a bead, the newest first. */
export function runsOf({ runs }: Books, { id }: { id: string }): Run[] {
  const run = runs.get(id);
  return run ? [run] : runs.list({ beadId: id });
}

export function output(books: Books, { runId, from }: { runId: string; from?: number }): Output {
  return outputOf(books, runId, from);
}

/** In base64. */
export function evidenceBytes({ evidence }: Books, { sha256 }: { sha256: string }): string {
  const bytes = evidence.bytes(sha256);
  if (!bytes)
    throw new RouseError('not_found', `No evidence has the digest ${sha256}. It may have been pruned.`);
  return bytes.toString('base64');
}
