// The runs of a stretch of time, read through an index, so that older history costs nothing.
import { setImmediate } from 'node:timers/promises';
import { DIFF_FILE } from '../domain/diff-file.ts';
import type { Run } from '../domain/run.ts';
import { unique } from '../support/lists.ts';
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

const OPEN = 'SELECT json_quote(bead) FROM runs WHERE open = 1 AND +bead IS NOT NULL ORDER BY +bead';
const ENDED = `runs INDEXED BY runs_by_end WHERE open = 0 AND bead IS NOT NULL AND ${END} >= ?1`;
const RUNS_PER_STEP = 4000;

/** The beads with a run that is open, or that ended or left a merge queue since then. The latest come first. */
export function beadsWorkedOn(db: Database, since: string, limit?: number): string[] {
  const latest = `SELECT DISTINCT json_quote(bead) FROM ${ENDED} ORDER BY ${END} DESC, bead DESC LIMIT ?2`;
  return unique([...db.all<string>(OPEN), ...db.all<string>(latest, since, limit ?? -1)]).slice(0, limit);
}

/** How many such beads there are. That takes a look at each of their runs, so it rests between steps. */
export async function countBeadsWorkedOn(db: Database, since: string): Promise<number> {
  const step = `SELECT json_array(${END}, bead) FROM ${ENDED} AND (${END} > ?1 OR bead > ?2)
    ORDER BY ${END}, bead LIMIT ${RUNS_PER_STEP}`;
  const ids = new Set<string>();
  for (let last: [string, string] | undefined = [since, '']; last; await setImmediate()) {
    // At each step, since a run that closes meanwhile may have ended before where the steps have got to.
    for (const id of db.all<string>(OPEN)) ids.add(id);
    const ends: [at: string, beadId: string][] = db.all(step, ...last);
    for (const [, id] of ends) ids.add(id);
    last = ends[RUNS_PER_STEP - 1];
  }
  return ids.size;
}

/** The runs of one of those beads that put it on that list, the newest first. */
export function recentRunsOn(db: Database, beadId: string, since: string): RunSummary[] {
  const sql = `SELECT ${SUMMARY} FROM runs WHERE bead = ? AND (open = 1 OR ${END} >= ?) ORDER BY ordinal DESC`;
  return db.all<RunSummary>(sql, beadId, since);
}
