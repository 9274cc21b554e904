// The runs of a stretch of time, read through an index, so that older history costs nothing.
import { DIFF_FILE } from '../domain/diff-file.ts';
import type { Run } from '../domain/run.ts';
import type { Database } from './database.ts';

/** When a run last changed its outcome. The index `runs_by_end` is on this very expression. */
const END = `coalesce(doc ->> 'concludedAt', doc ->> 'finishedAt')`;
/** Sorts after every time. */
const NOT_YET = `'~'`;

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
export function beadsWorkedOn(db: Database, since: string, limit = -1): { ids: string[]; count: number } {
  const sql = `SELECT json_array(bead, count(*) OVER ()) FROM (
      SELECT bead, ${END} AS at FROM runs INDEXED BY runs_by_end WHERE open = 0 AND ${END} >= ?1
      UNION ALL SELECT bead, ${NOT_YET} FROM runs WHERE open = 1)
    WHERE bead IS NOT NULL GROUP BY bead ORDER BY max(at) DESC, bead LIMIT ?2`;
  const rows = db.all<[string, number]>(sql, since, limit);
  return { ids: rows.map(([id]) => id), count: rows[0]?.[1] ?? 0 };
}

/** The runs of one of those beads that put it on that list, the newest first. */
export function recentRunsOn(db: Database, beadId: string, since: string): RunSummary[] {
  const sql = `SELECT ${SUMMARY} FROM runs WHERE bead = ? AND (open = 1 OR ${END} >= ?) ORDER BY ordinal DESC`;
  return db.all<RunSummary>(sql, beadId, since);
}
