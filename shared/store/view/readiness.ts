// bd's rules for what is ready, written once for both ledgers.
import type { Bead, BeadState } from '../../domain/bead.ts';
import type { Database } from '../database.ts';

/** Whether a bead has children, and whether any is still open. */
export type Family = 'none' | 'open' | 'closed';

const NOT_WORK = new Set(['merge-request', 'gate', 'molecule', 'message', 'agent', 'role', 'rig']);

/** Whether bd would list the bead as ready, were it open and unblocked. */
export function isOffered(bead: Bead): boolean {
  return !NOT_WORK.has(bead.issue_type) && !bead.pinned && !bead.ephemeral && !bead.is_template;
}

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
    'held', ${ACTIVE} AND (defer_until IS NOT NULL OR EXISTS (${blockersOf('?1')})),
    'isChild', EXISTS (SELECT 1 FROM edges WHERE source = ?1 AND type = 'parent-child'),
    'family', CASE WHEN NOT EXISTS (SELECT 1 FROM ${childrenOf('?1')}) THEN 'none'
      WHEN EXISTS (SELECT 1 FROM ${childrenOf('?1')} AND child.status != 'closed') THEN 'open' ELSE 'closed' END)
  FROM beads WHERE id = ?1`;

const kin = (from: string, to: string): string => `
  WITH RECURSIVE kin(id) AS (
    SELECT ${to} FROM edges WHERE ${from} = ?1 AND type = 'parent-child'
    UNION SELECT e.${to} FROM kin CROSS JOIN edges e ON e.${from} = kin.id AND e.type = 'parent-child')`;

const DESCENDANTS = `${kin('target', 'source')} SELECT json_quote(id) FROM kin`;
const HELD_ANCESTOR = `${kin('source', 'target')} SELECT id FROM kin CROSS JOIN beads USING (id) WHERE held`;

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

export function descendants(db: Database, id: string): string[] {
  return db.all<string>(DESCENDANTS, id);
}

export function blockers(db: Database, id: string): string[] {
  return db.all<string>(BLOCKERS, id);
}

/** A blocked or deferred bead holds back everything under it. */
export function heldAncestor(db: Database, id: string): string | undefined {
  return db.value<string>(HELD_ANCESTOR, id);
}

/** Works out the state of the given beads again, and returns those whose standing changed. */
export function reassess(db: Database, ids: ReadonlySet<string>): string[] {
  const surveys = new Map<string, Survey>();
  const pending = new Set(ids);
  for (const id of pending) {
    const survey = db.one<Survey>(SURVEY, id);
    if (!survey) continue;
    surveys.set(id, survey);
    if (survey.held === survey.wasHeld) continue;
    db.run('UPDATE beads SET held = ? WHERE id = ?', survey.held, id);
    if (survey.family !== 'none') for (const below of descendants(db, id)) pending.add(below);
  }

  const changed: string[] = [];
  for (const [id, survey] of surveys) {
    const blocked = Boolean(survey.held) || (Boolean(survey.isChild) && heldAncestor(db, id) !== undefined);
    const state = stateOf(survey.status, Boolean(survey.offered), blocked);
    if (state === survey.state && survey.family === survey.wasFamily && survey.held === survey.wasHeld)
      continue;
    db.run('UPDATE beads SET state = ?, family = ? WHERE id = ?', state, survey.family, id);
    changed.push(id);
  }
  return changed;
}
