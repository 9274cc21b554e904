import type { Bead, BeadState, Comment, Memory } from '../../domain/bead.ts';
import type { Filter, Standing } from '../../domain/schemas/beads.ts';
import { RouseError } from '../../support/errors.ts';
import { withCutMarked } from '../../support/text.ts';
import type { Database, Param } from '../database.ts';
import { BEAD_AND_PROGRESS, firstObstacleSql } from '../obstacles.ts';
import { blockers, heldAncestor } from './readiness.ts';

export type { Filter, Standing };

/** Whose comments are meant: these beads', those of beads that are not closed, or all. */
export type Threads = readonly string[] | 'unclosed' | 'all';

export interface Tally {
  state: BeadState;
  labels: string[];
  assignee: string;
  leaf: 0 | 1;
  count: number;
}

const STANDING = `printf('{"state":"%s","held":%d,"family":"%s","asking":%d,"comments":%d,"changedAt":%d,"bead":',
  state, held, family, asking, comments, changed_at) || doc || '}'`;

const CONDITIONS = {
  status: 'status = ?',
  label: 'labels IN (SELECT labels FROM tallies, json_each(labels) WHERE value = ? COLLATE NOCASE)',
  statusNot: 'status != ?',
  labels: 'NOT EXISTS (SELECT value FROM json_each(?) EXCEPT SELECT value FROM json_each(labels))',
  type: `doc ->> 'issue_type' = ?`,
  priority: 'priority = ?',
  assignee: 'assignee = ?',
  search: `instr(lower(id || ' ' || (doc ->> 'title')), lower(?))`,
  parent: `id IN (SELECT source FROM edges WHERE target = ? AND type = 'parent-child')`,
  takeableBy: `(SELECT ${firstObstacleSql('person')} FROM ${BEAD_AND_PROGRESS} WHERE b.id = beads.id) IS NULL`,
} as const;

/** Reads of the beads. This is the embedded ledger itself, or the last that was seen of a bd ledger. */
export class View {
  constructor(readonly db: Database) {}

  /** Rises with every change. */
  seq(): number {
    return this.db.one<number>(`SELECT doc FROM view_facts WHERE key = 'seq'`) ?? 0;
  }

  bead(id: string): Bead | undefined {
    return this.db.one<Bead>('SELECT doc FROM beads WHERE id = ?', id);
  }

  standing(id: string): Standing | undefined {
    return this.db.one<Standing>(`SELECT ${STANDING} FROM beads WHERE id = ?`, id);
  }

  /** With a state: in the order of work, or for `done` the latest first. Without: the newest first. */
  list(filter: Filter = {}): Standing[] {
    const where = ['true'];
    const params: Param[] = [];
    let order = 'ordinal DESC';
    if (filter.state === 'done') {
      where.push(`state = 'done'`);
      order = 'closed_at DESC, ordinal DESC';
    } else if (filter.state) {
      where.push(`state != 'done' AND state = ?`);
      params.push(filter.state);
      order = 'priority, created_at, ordinal';
    }
    for (const [field, condition] of Object.entries(CONDITIONS)) {
      const value = filter[field as keyof typeof CONDITIONS];
      if (value === undefined) continue;
      where.push(condition);
      params.push(Array.isArray(value) ? JSON.stringify(value) : value);
    }
    const sql = `SELECT ${STANDING} FROM beads WHERE ${where.join(' AND ')} ORDER BY ${order} LIMIT ? OFFSET ?`;
    return this.db.all<Standing>(sql, ...params, filter.limit ?? -1, filter.offset ?? 0);
  }

  /** The beads whose last change came after `seq`, in the order of those changes. */
  changedAfter(seq: number, limit: number): Standing[] {
    return this.db.all<Standing>(
      `SELECT ${STANDING} FROM beads WHERE seq > ? ORDER BY seq LIMIT ?`,
      seq,
      limit,
    );
  }

  ids(which: 'all' | 'unclosed'): string[] {
    return this.db.all<string>(
      `SELECT json_quote(id) FROM beads ${which === 'all' ? '' : `WHERE state != 'done'`}`,
    );
  }

  asking(): Standing[] {
    return this.db.all<Standing>(`SELECT ${STANDING} FROM beads WHERE asking = 1 AND status != 'closed'`);
  }

  madeByRequest(request: string): Bead | undefined {
    return this.db.one<Bead>('SELECT doc FROM beads WHERE request = ?', request);
  }

  /** The open beads that hold this one back. */
  blockers(id: string): string[] {
    return blockers(this.db, id);
  }

  heldAncestor(id: string): string | undefined {
    return heldAncestor(this.db, id);
  }

  /** The edges that point at this bead. */
  dependents(id: string, limit = -1): { id: string; type: string }[] {
    const sql = `SELECT json_object('id', source, 'type', type) FROM edges WHERE target = ? LIMIT ?`;
    return this.db.all(sql, id, limit);
  }

  thread(id: string): Comment[] {
    return this.db.all<Comment>('SELECT doc FROM comments WHERE bead = ? ORDER BY ordinal', id);
  }

  /** Some of a thread's comments, each cut to `length` characters, in memory that does not grow with the thread. */
  threadPart(id: string, offset: number, limit: number, length: number): Comment[] {
    const sql = `SELECT json_array(json_set(doc, '$.text', substr(doc ->> 'text', 1, ?1 + 1)), length(doc ->> 'text'))
      FROM comments WHERE bead = ?2 ORDER BY ordinal LIMIT ?3 OFFSET ?4`;
    return this.db
      .all<[Comment, number]>(sql, length, id, limit, offset)
      .map(([comment, total]) => ({ ...comment, text: withCutMarked(comment.text, length, total) }));
  }

  /** The latest notes, newest first. */
  notes(limit: number): Comment[] {
    return this.db.all<Comment>(
      'SELECT doc FROM comments WHERE note_at IS NOT NULL ORDER BY note_at DESC, ordinal DESC LIMIT ?',
      limit,
    );
  }

  /** Beads that have comments in bd which the view has not read yet. */
  staleThreads(which: Threads): string[] {
    const sql = `SELECT json_quote(id) FROM beads WHERE comments_stale = 1 AND (? OR +state != 'done')`;
    const stale = this.db.all<string>(sql, Number(which !== 'unclosed'));
    const wanted = new Set(typeof which === 'string' ? stale : which);
    return stale.filter((id) => wanted.has(id));
  }

  memories(): Memory[] {
    return this.db.all<Memory>('SELECT doc FROM memories ORDER BY rowid');
  }

  count(state: BeadState): number {
    return this.db.value<number>('SELECT sum(count) FROM tallies WHERE state = ?', state) ?? 0;
  }

  tallies(): Tally[] {
    return this.db.all<Tally>(
      `SELECT json_object('state', state, 'labels', json(labels), 'assignee', assignee, 'leaf', leaf, 'count', count)
       FROM tallies WHERE count > 0`,
    );
  }
}

export function requireStanding(view: View, id: string): Standing {
  const standing = view.standing(id);
  if (!standing) throw new RouseError('not_found', `There is no bead '${id}'. Ids must be given in full.`);
  return standing;
}

export function requireBead(view: View, id: string): Bead {
  return requireStanding(view, id).bead;
}
