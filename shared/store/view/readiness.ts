// bd's rules for what is ready, written once for both ledgers.
import type { Bead, BeadState } from '../../domain/bead.ts';
import { isTemplate, isWork } from '../../domain/work.ts';
import type { Database } from '../database.ts';

/** Whether a bead has children that are work, and whether any of those is still open. */
export type Family = 'none' | 'open' | 'closed';

export function stateOf(status: string, offered: boolean, blocked: boolean): BeadState {
  if (status === 'closed') return 'done';
  if (status === 'in_progress' || status === 'hooked') return 'claimed';
  if (status === 'blocked' || status === 'deferred') return 'blocked';
  if (status !== 'open' || !offered) return 'other';
  return blocked ? 'blocked' : 'ready';
}

const ACTIVE = `status NOT IN ('closed', 'pinned')`;

const childrenOf = (parent: string): string =>
  `edges c CROSS JOIN beads child ON child.id = c.source WHERE c.target = ${parent} AND c.type = 'parent-child'`;

/** The ids that hold the bead `id` back. An edge to a missing bead holds nothing. */
const blockersOf = (id: string): string => `
  SELECT e.target AS id FROM edges e CROSS JOIN beads t ON t.id = e.target
    WHERE e.source = ${id} AND e.type IN ('blocks', 'conditional-blocks') AND t.${ACTIVE}
  UNION ALL
  SELECT child.id FROM edges w CROSS JOIN ${childrenOf('w.target')}
    AND w.source = ${id} AND w.type = 'waits-for' AND child.${ACTIVE}
    AND NOT (w.any_child AND EXISTS (SELECT 1 FROM ${childrenOf('w.target')} AND child.status = 'closed'))`;

const BLOCKERS = `SELECT json_quote(id) FROM (${blockersOf('?1')})`;

const SURVEY = `
  SELECT json_object(
    'status', status, 'offered', offered, 'state', state, 'wasHeld', held, 'wasFamily', family,
    'held', ${ACTIVE} AND (template OR defer_until IS NOT NULL OR EXISTS (${blockersOf('?1')})),
    'isChild', EXISTS (SELECT 1 FROM edges WHERE source = ?1 AND type = 'parent-child'),
    'family', CASE WHEN NOT EXISTS (SELECT 1 FROM ${childrenOf('?1')} AND child.offered) THEN 'none'
      WHEN EXISTS (SELECT 1 FROM ${childrenOf('?1')} AND child.offered AND child.status != 'closed') THEN 'open'
      ELSE 'closed' END)
  FROM beads WHERE id = ?1`;

/** All that lies above or below the beads in the JSON list ?1. Each is visited once, however many of them reach it. */
const kin = (from: string, to: string): string => `
  WITH RECURSIVE kin(id) AS (
    SELECT e.${to} FROM json_each(?1) start CROSS JOIN edges e ON e.${from} = start.value AND e.type = 'parent-child'
    UNION SELECT e.${to} FROM kin CROSS JOIN edges e ON e.${from} = kin.id AND e.type = 'parent-child')`;

const DESCENDANTS = `${kin('target', 'source')} SELECT json_quote(id) FROM kin`;
const HELD_ANCESTOR = `${kin('source', 'target')} SELECT id FROM kin CROSS JOIN beads USING (id) WHERE held`;
const LINKS_UPWARDS = `${kin('source', 'target')}
  SELECT json_object('child', e.source, 'parent', e.target, 'held', parent.held)
  FROM (SELECT id FROM kin UNION SELECT value FROM json_each(?1)) below
    CROSS JOIN edges e ON e.source = below.id AND e.type = 'parent-child' LEFT JOIN beads parent ON parent.id = e.target`;

/** Those whose readiness hangs on this bead: its dependents, its parents, and who waits on a parent. */
const NEIGHBOURS = `
  SELECT json_quote(source) FROM edges WHERE target = ?1 AND type IN ('blocks', 'conditional-blocks')
  UNION ALL SELECT json_quote(target) FROM edges WHERE source = ?1 AND type = 'parent-child'
  UNION ALL SELECT json_quote(w.source) FROM edges p CROSS JOIN edges w ON w.target = p.target AND w.type = 'waits-for'
    WHERE p.source = ?1 AND p.type = 'parent-child'`;

interface Survey {
  status: string;
  offered: number;
  state: BeadState;
  wasHeld: number;
  wasFamily: Family;
  held: number;
  isChild: number;
  family: Family;
}

export function neighbours(db: Database, id: string): string[] {
  return db.all<string>(NEIGHBOURS, id);
}

export function descendants(db: Database, ids: readonly string[]): string[] {
  return ids.length === 0 ? [] : db.all<string>(DESCENDANTS, JSON.stringify(ids));
}

export function blockers(db: Database, id: string): string[] {
  return db.all<string>(BLOCKERS, id);
}

/** A blocked or deferred bead holds back everything under it, and so does a template. */
export function heldAncestor(db: Database, id: string): string | undefined {
  return db.value<string>(HELD_ANCESTOR, JSON.stringify([id]));
}

/** Which of these beads have a held ancestor, found in one pass: asking for each is quadratic in a deep family. */
function underHold(db: Database, ids: readonly string[]): Set<string> {
  if (ids.length === 0) return new Set();
  const links = db.all<{ child: string; parent: string; held: number }>(LINKS_UPWARDS, JSON.stringify(ids));
  const byParent = Map.groupBy(links, ({ parent }) => parent);
  const under = new Set(links.filter(({ held }) => held).map(({ child }) => child));
  for (const id of under) for (const { child } of byParent.get(id) ?? []) under.add(child);
  return under;
}

/** Works out the state of the given beads again, and returns those whose standing changed. */
export function reassess(db: Database, ids: Iterable<string>): string[] {
  const surveys = new Map<string, Survey>();
  const surveyed = (wanted: (survey: Survey) => unknown): string[] =>
    [...surveys].filter(([, survey]) => wanted(survey)).map(([id]) => id);
  const take = (id: string): void => {
    const survey = surveys.has(id) ? undefined : db.one<Survey>(SURVEY, id);
    if (!survey) return;
    surveys.set(id, survey);
    if (survey.held !== survey.wasHeld) db.run('UPDATE beads SET held = ? WHERE id = ?', survey.held, id);
  };
  for (const id of ids) take(id);
  const heldOrFreed = surveyed(({ held, wasHeld }) => held !== wasHeld);
  for (const id of descendants(db, heldOrFreed)) take(id);
  const openChildren = surveyed(({ isChild, status }) => isChild && status === 'open');
  const under = underHold(db, openChildren);

  const changed: string[] = [];
  for (const [id, survey] of surveys) {
    const blocked = Boolean(survey.held) || under.has(id);
    const state = stateOf(survey.status, Boolean(survey.offered), blocked);
    if (state === survey.state && survey.family === survey.wasFamily && survey.held === survey.wasHeld)
      continue;
    db.run('UPDATE beads SET state = ?, family = ? WHERE id = ?', state, survey.family, id);
    changed.push(id);
  }
  return changed;
}

/** Judges a view that an earlier release wrote by today's rules. */
export function reassessAll(db: Database): void {
  const ids = db.all<string>('SELECT json_quote(id) FROM beads');
  for (const id of ids) {
    const bead = db.one<Bead>('SELECT doc FROM beads WHERE id = ?', id) as Bead;
    const sql =
      'UPDATE beads SET offered = ?2, template = ?3 WHERE id = ?1 AND (offered, template) != (?2, ?3)';
    db.run(sql, id, Number(isWork(bead)), Number(isTemplate(bead)));
  }
  reassess(db, ids);
}
