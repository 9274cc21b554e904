// The runs of a stretch of time, read through an index, so that older history costs nothing.
import { DIFF_FILE } from '../domain/diff-file.ts';
import type { Run } from '../domain/run.ts';
import type { Database } from './database.ts';

/** When a run last changed its outcome. The index `runs_by_end` is on this very expression. */
const END = `coalesce(doc ->> 'concludedAt', doc ->> 'finishedAt')`;

/** The little that a report needs of a run, whose trace and list of files can be long. */
export interface RunSummary extends Pick<Run, 'runner' | 'usage' | 'outcome' | 'toolCalls' | 'finishedAt'> {
  failure?: string;
  /** The digest of its change to a repository. */
  diff?: string;
}

// json_patch leaves out the fields that are null.
const SUMMARY = `json_patch('{}', json_object(
  'runner', doc ->> 'runner', 'usage', doc -> 'usage', 'outcome', doc ->> 'outcome', 'toolCalls', doc ->> 'toolCalls',
  'finishedAt', doc ->> 'finishedAt', 'failure', substr(doc ->> '$.failure.message', 1, 2000),
  'diff', (SELECT value ->> 'sha256' FROM json_each(doc, '$.artifacts') WHERE value ->> 'name' = '${DIFF_FILE}' ORDER BY key DESC)))`;

/** The beads with a run that is open, or that ended or left a merge queue since then. The latest come first. */
export function beadsWorkedOn(db: Database, since: string, limit?: number): { ids: string[]; count: number } {
  const busy = 'SELECT json_quote(bead) FROM runs WHERE open = 1 AND +bead IS NOT NULL ORDER BY +bead';
  const ended = `SELECT json_quote(bead) FROM runs INDEXED BY runs_by_end
    WHERE open = 0 AND ${END} >= ? AND bead IS NOT NULL ORDER BY ${END} DESC, bead DESC`;
  // A set is several times quicker than SQLite's DISTINCT.
  const ids = new Set(db.all<string>(busy).concat(db.all<string>(ended, since)));
  return {
    ids: ids
      .values()
      .take(limit ?? Infinity)
      .toArray(),
    count: ids.size,
  };
}

/** The runs of one of those beads that put it on that list, the newest first. */
export function recentRunsOn(db: Database, beadId: string, since: string): RunSummary[] {
  const sql = `SELECT ${SUMMARY} FROM runs WHERE bead = ? AND (open = 1 OR ${END} >= ?) ORDER BY ordinal DESC`;
  return db.all<RunSummary>(sql, beadId, since);
}
