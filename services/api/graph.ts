// Chooses the beads of a graph. Finished beads stay in it, so that a plan is whole and keeps its shape as it is done.
import type { AgentMap } from '../../shared/config/agent-map.ts';
import type { BeadState } from '../../shared/domain/bead.ts';
import type { Database } from '../../shared/store/database.ts';
import type { Store } from '../../shared/store/store.ts';
import { requireStanding, type Standing, type View } from '../../shared/store/view/view.ts';
import { iso } from '../../shared/support/time.ts';
import { cardOf } from './cards.ts';
import type { Graph, GraphQuery } from './schemas/graph.ts';

/** Two phases of 500 beads have 250,000 dependencies, which would be too much to send at every change. */
const MAX_EDGES = 20_000;
const UNFINISHED: BeadState[] = ['claimed', 'blocked', 'ready'];

/**
 * A plan's beads are made together, a millisecond apart, and bd keeps whole seconds. Those that have no dependencies
 * are known by that alone.
 */
const PLANNED_WITH = `SELECT json_quote(other.id) FROM beads b CROSS JOIN beads other
  WHERE b.id = ?1 AND b.request GLOB 'plan_*' AND other.ordinal BETWEEN b.ordinal - ?2 AND b.ordinal + ?2
    AND abs(other.created_at - b.created_at) <= ?2 + 1000 AND +other.request GLOB 'plan_*'`;

const idsOf = (db: Database, where: string, ...params: (string | number)[]): string[] =>
  db.all<string>(`SELECT json_quote(id) FROM beads WHERE ${where}`, ...params);

/** Unfinished work, and what has closed since `since`. With neither, the bead that closed last. */
function currentWork(db: Database, since: string, limit: number): string[] {
  const closed = (after: number, most: number): string[] =>
    idsOf(db, `state = 'done' AND closed_at >= ? ORDER BY closed_at DESC LIMIT ?`, after, most);
  const ids = [
    ...UNFINISHED.flatMap((state) =>
      idsOf(db, `state != 'done' AND state = ? ORDER BY priority, created_at LIMIT ?`, state, limit + 1),
    ),
    ...closed(Date.parse(since), limit + 1),
  ];
  return ids.length > 0 ? ids : closed(0, 1);
}

type Neighbours = (standing: Standing) => string[];

function children(view: View, limit: number): Neighbours {
  return ({ bead }) => view.list({ parent: bead.id, limit: limit + 1 }).map((child) => child.bead.id);
}

function linkedOrPlannedWith(view: View, limit: number): Neighbours {
  const planned = new Set<string>();
  return ({ bead: { id, dependencies = [] } }) => {
    const plan = planned.has(id) ? [] : view.db.all<string>(PLANNED_WITH, id, limit);
    for (const each of plan) planned.add(each);
    return [
      ...dependencies.map((edge) => edge.depends_on_id),
      ...view.dependents(id, limit + 1).map((edge) => edge.id),
      ...plan,
    ];
  };
}

/** Spreads from each seed in turn, the nearest beads first, until there is no more room. */
function spread(
  view: View,
  seeds: string[],
  neighbours: Neighbours,
  limit: number,
): { found: Map<string, Standing>; truncated: boolean } {
  const found = new Map<string, Standing>();
  let edges = 0;
  for (const seed of seeds) {
    const frontier = new Set([seed]);
    for (const id of frontier) {
      const standing = found.has(id) ? undefined : view.standing(id);
      if (!standing) continue;
      if (found.size >= limit || edges > MAX_EDGES) return { found, truncated: true };
      found.set(id, standing);
      edges += standing.bead.dependencies?.length ?? 0;
      for (const next of neighbours(standing)) frontier.add(next);
    }
  }
  return { found, truncated: false };
}

export function graphOf(
  store: Store,
  agentMap: AgentMap,
  { around, under, since = iso(), limit }: GraphQuery,
): Graph {
  const { db, view } = store;
  return db.snapshot(() => {
    const start = under ?? around;
    const { found, truncated } = spread(
      view,
      start === undefined ? currentWork(view.db, since, limit) : [requireStanding(view, start).bead.id],
      (under === undefined ? linkedOrPlannedWith : children)(view, limit),
      limit,
    );
    const oldestFirst = idsOf(
      view.db,
      'id IN (SELECT value FROM json_each(?)) ORDER BY created_at, ordinal',
      JSON.stringify([...found.keys()]),
    );
    const shown = oldestFirst.flatMap((id) => found.get(id) ?? []);
    const leftOut = (state: BeadState): number =>
      view.count(state) - shown.filter((standing) => standing.state === state).length;
    return {
      nodes: shown.map((standing) => cardOf(store, agentMap, standing)),
      edges: shown.flatMap(({ bead: { id, dependencies = [] } }) =>
        dependencies
          .filter((edge) => found.has(edge.depends_on_id))
          .map((edge) => ({ id, dependsOn: edge.depends_on_id, type: edge.type })),
      ),
      truncated,
      leftOut: { done: leftOut('done'), unfinished: UNFINISHED.reduce((n, state) => n + leftOut(state), 0) },
      since,
    };
  });
}
