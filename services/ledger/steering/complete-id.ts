import type { Input, Output } from '../../../shared/protocol/catalog.ts';
import type { Database } from '../../../shared/store/database.ts';
import { refreshView } from '../operations/locked-write.ts';
import type { WritableStore } from '../writable-store.ts';

/** Enough to show a person that they must type more. */
const MAX_CANDIDATES = 11;

/** As in bd, the part of an id up to a hyphen, such as `rs-`, may be left out. */
const BEGINS = `(instr(id, ?1) = 1 OR instr(id, '-' || ?1))`;
/** bd numbers children after their parent, as `ID.1`. What begins the parent's id means the parent. */
const PARENT_BEGINS = `EXISTS (SELECT 1 FROM beads WHERE id = rtrim(rtrim(b.id, '0123456789'), '.') AND id != b.id
  AND rtrim(b.id, '0123456789') LIKE '%.' AND ${BEGINS})`;

function beadsBeginning(db: Database, typed: string): Output<'completeId'> {
  const sql = `SELECT json_object('id', id, 'title', doc -> 'title') FROM beads WHERE id IN (
    SELECT id FROM beads b WHERE ${BEGINS} AND NOT ${PARENT_BEGINS} LIMIT ${MAX_CANDIDATES})`;
  return db.all(sql, typed);
}

function runsBeginning(db: Database, typed: string): Output<'completeId'> {
  const sql = `SELECT json_object('id', id, 'title', 'a run of ' || (doc ->> 'role')) FROM runs
    WHERE id >= ?1 AND id < ?1 || char(0x10ffff) LIMIT ${MAX_CANDIDATES}`;
  return db.all(sql, typed);
}

export async function completeId(
  store: WritableStore,
  { typed }: Input<'completeId'>,
): Promise<Output<'completeId'>> {
  const { db, view, runs } = store;
  if (typed === '') return [];
  // Beads that the view lacks may begin alike, and a guess among too few would be the wrong bead.
  if (!view.bead(typed) && !runs.get(typed)) await refreshView(store, { scope: 'all' });
  const exact = view.bead(typed);
  if (exact) return [{ id: typed, title: exact.title }];
  // The ids of runs have an underscore after their kind, so that `r` is not taken for the start of them all.
  const ofRuns = typed.includes('_') ? runsBeginning(db, typed) : [];
  return ofRuns[0]?.id === typed ? ofRuns.slice(0, 1) : [...beadsBeginning(db, typed), ...ofRuns];
}
