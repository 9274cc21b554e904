// A graph with too many beads to take in is shown as groups, each of which opens as a graph of its own.
import { parentsOf, reversed, stepsOf, type Edge, type Order } from './order.ts';

export const MAX_UNGROUPED = 60;
/** Steps are joined until a group has this share of the beads, so that a long chain makes few groups. */
const MIN_SHARE = 1 / 20;

export interface Group {
  /** Its parent bead, or else its first. */
  key: string;
  ids: string[];
  /** A group without a name is a parent with its children. */
  name?: string;
}

function bySteps(ids: string[], order: Order): Group[] {
  const steps = stepsOf(order);
  const atStep = [...Map.groupBy(ids, (id) => steps.get(id) ?? 0)].sort(([a], [b]) => a - b);
  const groups: (Group & { firstStep: number })[] = [];
  for (const [step, members] of atStep) {
    const last = groups.at(-1);
    const hasRoom = last && last.ids.length < order.size * MIN_SHARE && members.length < MAX_UNGROUPED;
    if (hasRoom)
      Object.assign(last, { ids: [...last.ids, ...members], name: `Steps ${last.firstStep} to ${step}` });
    else groups.push({ key: members[0] ?? '', ids: members, name: `Step ${step}`, firstStep: step });
  }
  return groups;
}

/** A parent goes with its children. Other beads go by their step in the order of work. */
export function groupsOf(order: Order, edges: Edge[]): Group[] {
  const parents = parentsOf(edges);
  const isParent = new Set(parents.values());
  const after = reversed(order);
  const families = Map.groupBy(order.keys(), (id) => (isParent.has(id) ? id : parents.get(id)));
  const others = families.get(undefined) ?? [];
  const isLinked = (id: string): boolean => Boolean(order.get(id)?.length || after.get(id)?.length);
  const linked = others.filter(isLinked);
  const loose = others.filter((id) => !isLinked(id));
  return [
    ...[...families].flatMap(([key, ids]) => (key === undefined ? [] : [{ key, ids }])),
    ...bySteps(linked, order),
    ...loose.slice(0, 1).map((key) => ({ key, ids: loose, name: 'Without dependencies' })),
  ];
}
