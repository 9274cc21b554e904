// The order in which work can be done, as few arrows as say it.
import type { Graph } from '../../schemas/graph.ts';

export type Edge = Graph['edges'][number];

/** What comes directly before each item. An item is listed after all of those. */
export type Order = Map<string, string[]>;

export const BLOCKING = ['blocks', 'conditional-blocks', 'waits-for'];

/**
 * Keeps to the order of `ids` where it can. It drops each arrow that others imply, one that would close a cycle,
 * and one from outside `ids`.
 */
function orderOf(ids: string[], before: (id: string) => string[]): Order {
  const order: Order = new Map();
  const unseen = new Set(ids);
  /** Each item's place, and as one bit for each place, the item and all that come before it. */
  const placed = new Map<string, { id: string; place: number; reach: bigint }>();
  const place = (id: string): void => {
    const latestFirst = before(id)
      .flatMap((each) => placed.get(each) ?? [])
      .sort((a, b) => b.place - a.place);
    const direct: string[] = [];
    let reach = 0n;
    for (const earlier of latestFirst) {
      if ((reach >> BigInt(earlier.place)) & 1n) continue;
      direct.unshift(earlier.id);
      reach |= earlier.reach;
    }
    placed.set(id, { id, place: order.size, reach: reach | (1n << BigInt(order.size)) });
    order.set(id, direct);
  };
  // A loop, since a chain may be deeper than the call stack.
  const stack = ids.toReversed().map((id) => ({ id, isReady: false }));
  for (let top = stack.pop(); top; top = stack.pop()) {
    if (top.isReady) place(top.id);
    else if (unseen.delete(top.id)) {
      stack.push({ id: top.id, isReady: true });
      for (const id of before(top.id).toReversed()) stack.push({ id, isReady: false });
    }
  }
  return order;
}

export function parentsOf(edges: Edge[]): Map<string, string> {
  return new Map(
    edges.flatMap(({ id, dependsOn, type }) => (type === 'parent-child' ? [[id, dependsOn]] : [])),
  );
}

/** A bead comes after its children, its own blockers and its ancestors'. With no such link, after what it follows from. */
export function orderOfBeads(ids: string[], edges: Edge[]): Order {
  const parents = parentsOf(edges);
  const edgesFrom = Map.groupBy(edges, ({ id }) => id);
  const children = Map.groupBy(parents.keys(), (id) => parents.get(id));
  const targets = (id: string, types: string[]): string[] =>
    edgesFrom.get(id)?.flatMap(({ dependsOn, type }) => (types.includes(type) ? [dependsOn] : [])) ?? [];
  return orderOf(ids, (id) => {
    const lineage = new Set([id]);
    for (const each of lineage) lineage.add(parents.get(each) ?? id);
    const blockers = [...lineage].flatMap((each) => targets(each, BLOCKING));
    const origins = blockers.length === 0 && !parents.has(id) ? targets(id, ['discovered-from']) : [];
    return [...blockers, ...origins, ...(children.get(id) ?? [])];
  });
}

/** The other way round: what comes directly after each item. */
export function reversed(order: Order): Map<string, string[]> {
  const after = new Map([...order.keys()].map((id) => [id, [] as string[]]));
  for (const [id, before] of order) for (const each of before) after.get(each)?.push(id);
  return after;
}

/** Each item's step, from 1: one more than the highest before it. */
export function stepsOf(order: Order): Map<string, number> {
  const steps = new Map<string, number>();
  for (const [id, before] of order)
    steps.set(id, 1 + before.reduce((most, each) => Math.max(most, steps.get(each) ?? 0), 0));
  return steps;
}

/** The order among sets of items, each of which is known by its key. */
export function orderOfSets(order: Order, sets: Map<string, string[]>): Order {
  const keys = new Map([...sets].flatMap(([key, ids]) => ids.map((id) => [id, key] as const)));
  return orderOf([...sets.keys()], (key) => [
    ...new Set(sets.get(key)?.flatMap((id) => order.get(id)?.flatMap((each) => keys.get(each) ?? []) ?? [])),
  ]);
}
