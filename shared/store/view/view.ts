import { parentOf, type Bead, type BeadState, type Comment, type Memory } from '../../domain/bead.ts';
import { labelKey } from '../../domain/labels.ts';
import type { Filter, Standing } from '../../domain/schemas/beads.ts';
import { RouseError } from '../../support/errors.ts';
import { withCutMarked } from '../../support/text.ts';
import type { Database } from '../database.ts';
import { listBeads } from './listing.ts';
import { blockers, heldAncestor } from './readiness.ts';
import { byLabelSets, bySearch } from './search.ts';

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
    return this.#list<Standing>(STANDING, filter);
  }

  /** The ids of what `list` would give. */
  listIds(filter: Filter): string[] {
    return this.#list<string>('json_quote(id)', filter);
  }

  #list<Item>(column: string, filter: Filter): Item[] {
    const { search = '', label, state } = filter;
    const hasLabel = (tally: Tally): boolean =>
      (state ?? tally.state) === tally.state &&
      tally.labels.some((each) => labelKey(each) === labelKey(label ?? ''));
    return this.db.snapshot(() => {
      const sets =
        label === undefined
          ? undefined
          : this.tallies()
              .filter(hasLabel)
              .map(({ labels }) => labels);
      if (sets?.length === 0) return [];
      const narrowings = [bySearch(search), sets && byLabelSets(sets)].filter((each) => each !== undefined);
      return listBeads<Item>(this.db, column, filter, narrowings);
    });
  }

  /** The first of the ready beads, without an assignee or children, that these tallies count. */
  unassignedIn(tallies: Tally[], limit: number): Standing[] {
    if (tallies.length === 0) return [];
    const filter = { state: 'ready', assignee: '', family: 'none', limit } as const;
    return listBeads<Standing>(this.db, STANDING, filter, [byLabelSets(tallies.map(({ labels }) => labels))]);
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

  /** The beads above these, the nearest first. None of `ids` is among them. */
  ancestors(ids: readonly string[]): Bead[] {
    const line = new Map(ids.map((id) => [id, this.bead(id)]));
    const given = line.size;
    for (const bead of line.values()) {
      const parent = bead && parentOf(bead);
      if (parent && !line.has(parent)) line.set(parent, this.bead(parent));
    }
    return [...line.values()].slice(given).filter((bead) => bead !== undefined);
  }

  heldAncestor(id: string): string | undefined {
    return heldAncestor(this.db, id);
  }

  /** The edges that point at this bead. */
  dependents(id: string, limit = -1): { id: string; type: string }[] {
    const sql = `SELECT json_object('id', source, 'type', type) FROM edges WHERE target = ? LIMIT ?`;
    return this.db.all(sql, id, limit);
  }

  children(id: string): string[] {
    return this.db.all<string>(
      `SELECT json_quote(source) FROM edges WHERE target = ? AND type = 'parent-child'`,
      id,
    );
  }

  countChildren(id: string): number {
    return (
      this.db.value<number>(`SELECT count(*) FROM edges WHERE target = ? AND type = 'parent-child'`, id) ?? 0
    );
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
  if (!standing) throw new RouseError('not_found', `There is no bead '${id}'.`);
  return standing;
}

export function requireBead(view: View, id: string): Bead {
  return requireStanding(view, id).bead;
}
