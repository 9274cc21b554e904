// Builds the query for a list of beads, so that it takes about as long in a large ledger as in a small one.
import type { Filter } from '../../domain/schemas/beads.ts';
import type { Database, Param } from '../database.ts';
import { BEAD_AND_PROGRESS, firstObstacleSql } from '../obstacles.ts';
import type { Narrowing } from './search.ts';

const CONDITIONS = {
  status: 'status = ?',
  statusNot: 'status != ?',
  labels: 'NOT EXISTS (SELECT value FROM json_each(?) EXCEPT SELECT value FROM json_each(labels))',
  type: `doc ->> 'issue_type' = ?`,
  priority: 'priority = ?',
  assignee: 'assignee = ?',
  parent: `id IN (SELECT source FROM edges WHERE target = ? AND type = 'parent-child')`,
  takeableBy: `(SELECT ${firstObstacleSql('person')} FROM ${BEAD_AND_PROGRESS} WHERE b.id = beads.id) IS NULL`,
  family: 'family = ?',
} as const;

/**
 * So many candidates are quicker to fetch and sort than the ledger is to walk. With more, a walk in the order
 * of the list soon fills a page.
 */
const FEW = 1000;

export type ListFilter = Omit<Filter, 'search' | 'label'> & { family?: 'none' };

interface Source {
  tables: string;
  params: Param[];
  newestFirst: string;
}

function sourceFor(db: Database, narrowings: Narrowing[], { state, parent }: ListFilter): Source {
  const byAge = !state;
  const isWalk = byAge && parent === undefined;
  const joined = (found: string, params: Param[]): Source => ({
    tables: `(${found}) found CROSS JOIN beads ON beads.ordinal = found.ordinal`,
    params,
    newestFirst: 'found.ordinal DESC',
  });
  const [only, second] = narrowings;
  if (byAge && only?.inOrder && !second) return joined(only.candidates[0], only.candidates.slice(1));
  for (const { candidates } of narrowings) {
    const [sql, ...params] = candidates;
    const ordinals = db.all<number>(`${sql} LIMIT ${FEW + 1}`, ...params);
    if (ordinals.length <= FEW)
      return joined('SELECT value AS ordinal FROM json_each(?)', [JSON.stringify(ordinals)]);
  }
  return {
    tables: isWalk ? 'beads INDEXED BY beads_by_age' : 'beads',
    params: [],
    newestFirst: 'beads.ordinal DESC',
  };
}

/** `column` is what to give for each bead. The order is that of `View.list`. */
export function listBeads<T>(db: Database, column: string, filter: ListFilter, narrowings: Narrowing[]): T[] {
  const { tables, params, newestFirst } = sourceFor(db, narrowings, filter);
  const where = ['true'];
  let order = newestFirst;
  if (filter.state === 'done') {
    where.push(`state = 'done'`);
    order = 'closed_at DESC, beads.ordinal DESC';
  } else if (filter.state) {
    where.push(`state != 'done' AND state = ?`);
    params.push(filter.state);
    order = 'priority, created_at, beads.ordinal';
  }
  for (const { condition } of narrowings) {
    where.push(condition[0]);
    params.push(...condition.slice(1));
  }
  for (const [field, condition] of Object.entries(CONDITIONS)) {
    const value = filter[field as keyof typeof CONDITIONS];
    if (value === undefined) continue;
    where.push(condition);
    params.push(Array.isArray(value) ? JSON.stringify(value) : value);
  }
  const sql = `SELECT ${column} FROM ${tables} WHERE ${where.join(' AND ')} ORDER BY ${order} LIMIT ? OFFSET ?`;
  return db.all<T>(sql, ...params, filter.limit ?? -1, filter.offset ?? 0);
}
