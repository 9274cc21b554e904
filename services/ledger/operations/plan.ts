// A plan's items become beads: all of them, or none.
import { STAMP, type Bead } from '../../../shared/domain/bead.ts';
import type { PlanItem, Planned } from '../../../shared/domain/schemas/beads.ts';
import type { Input } from '../../../shared/protocol/catalog.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import { planVersion } from '../../../shared/reports/versions.ts';
import { messageOf } from '../../../shared/support/errors.ts';
import { newBeadId, sha256 } from '../../../shared/support/ids.ts';
import { lineError } from '../../../shared/support/line-error.ts';
import { iso } from '../../../shared/support/time.ts';
import type { WritableStore } from '../writable-store.ts';
import { requireVersion } from './expected.ts';
import { lockedWrite } from './locked-write.ts';
import { checkFields, checkLink, isOrdering, reaches } from './rules.ts';

const TICKED = 'Ticked in the plan';

const stampFor = (name: string, { key }: PlanItem): string =>
  `plan_${sha256(`${name}\n${key}`).slice(0, 32)}`;

function beadFor(name: string, { item, id, dependsOn }: Planned, actor: string, at: string): Bead {
  const { title, description, labels, priority = 2, done } = item;
  const edges = dependsOn.map((target) => ({
    issue_id: id,
    depends_on_id: target,
    type: 'blocks',
    created_at: at,
    created_by: actor,
  }));
  return {
    id,
    title,
    description: description || undefined,
    status: done ? 'closed' : 'open',
    priority,
    issue_type: 'task',
    created_at: at,
    created_by: actor,
    updated_at: at,
    ...(done && { closed_at: at, close_reason: TICKED }),
    labels: labels.length > 0 ? labels : undefined,
    dependencies: edges.length > 0 ? edges : undefined,
    metadata: { [STAMP.request]: stampFor(name, item) },
  };
}

/** What an earlier run's bead does not wait for yet. One that has started is left as it is. */
function newBlockers({ view }: WritableStore, { id, existing, dependsOn }: Planned): string[] {
  const bead = existing ? view.bead(id) : undefined;
  const linked = new Set(bead?.dependencies?.map((edge) => edge.depends_on_id));
  return bead?.status === 'open' ? dependsOn.filter((target) => !linked.has(target)) : [];
}

function differences({ done, labels, priority }: PlanItem, bead: Bead): string[] {
  if (done) return ['a tick'];
  const lacking = labels.filter((label) => !bead.labels?.includes(label));
  return [
    ...lacking.map((label) => `the label ${label}`),
    ...((priority ?? bead.priority) === bead.priority ? [] : [`priority ${priority}`]),
  ];
}

/** The beads that would be in a cycle, or wait for one. Found in one pass, since asking of each bead is quadratic. */
function nearCycles({ view }: WritableStore, intended: Map<string, string[]>): Set<string> {
  const waitingFor = new Map<string, number>();
  const edges: { id: string; target: string }[] = [];
  const ids = new Set(intended.keys());
  for (const id of ids) {
    const linked = (view.bead(id)?.dependencies ?? []).filter(({ type }) => isOrdering(type));
    const targets = [...(intended.get(id) ?? []), ...linked.map((edge) => edge.depends_on_id)];
    waitingFor.set(id, targets.length);
    for (const target of targets) {
      ids.add(target);
      edges.push({ id, target });
    }
  }
  const byTarget = Map.groupBy(edges, ({ target }) => target);
  const free = [...ids].filter((id) => waitingFor.get(id) === 0);
  for (const done of free) {
    ids.delete(done);
    for (const { id } of byTarget.get(done) ?? []) {
      waitingFor.set(id, (waitingFor.get(id) ?? 0) - 1);
      if (waitingFor.get(id) === 0) free.push(id);
    }
  }
  return ids;
}

function check(store: WritableStore, name: string, planned: Planned[]): void {
  const intended = new Map(
    planned.map((each) => [each.id, each.existing ? newBlockers(store, each) : each.dependsOn]),
  );
  const suspects = nearCycles(store, intended);
  for (const { item, id, existing } of planned) {
    try {
      checkFields(item);
      for (const target of item.dependsOnBeads)
        checkLink(store.view, { issue_type: 'task' }, { target, type: 'blocks' });
      const back =
        existing &&
        suspects.has(id) &&
        intended.get(id)?.find((target) => reaches(store.view, target, id, intended));
      if (back)
        throw new Error(`it would make a cycle with a dependency that the ledger already has on ${id}`);
    } catch (error) {
      throw lineError(name, item.line, messageOf(error));
    }
  }
}

export function plan(
  store: WritableStore,
  { name, items, dryRun, expected }: Input<'plan'>,
  caller: Caller,
): Promise<Planned[]> {
  const { ledger, view } = store;
  return lockedWrite(store, caller, [], async () => {
    await ledger.sync('all');
    const prefix = await ledger.prefix();
    const ids = new Map<string, string>();
    const idOfEarlier = (key: string, { line }: PlanItem): string => {
      const id = ids.get(key);
      if (id === undefined)
        throw lineError(name, line, `it depends on ${key}, which is not among the items before it`);
      return id;
    };
    const planned = items.map((item): Planned => {
      const earlier = view.madeByRequest(stampFor(name, item));
      const id = earlier?.id ?? newBeadId(prefix);
      ids.set(item.key, id);
      const dependsOn = [...item.dependsOn.map((key) => idOfEarlier(key, item)), ...item.dependsOnBeads];
      const standing = earlier?.status === 'closed' ? undefined : view.standing(id);
      const ticked =
        item.done && standing !== undefined && standing.state !== 'claimed' && standing.family !== 'open';
      const differs = standing && !ticked ? differences(item, standing.bead) : [];
      return { item, id, existing: earlier !== undefined, dependsOn, ticked, differs };
    });
    check(store, name, planned);
    requireVersion(
      expected,
      () => planVersion(planned),
      'The plan or its beads have changed since the preview.',
    );
    if (dryRun) return planned;

    // A millisecond apart, so that the plan's order is their order of age.
    const start = Date.now() - planned.length;
    const beads = planned.flatMap((each, index) =>
      each.existing ? [] : beadFor(name, each, caller.actor, iso(start + index)),
    );
    if (beads.length > 0) await ledger.import({ beads, memories: [] }, caller.actor);
    for (const each of planned)
      for (const target of newBlockers(store, each))
        await ledger.link(each.id, { target, type: 'blocks' }, caller.actor);
    const closings = planned.flatMap(({ id, ticked }) => (ticked ? { id, reason: TICKED } : []));
    await ledger.close(closings, caller.actor);
    return planned;
  });
}
