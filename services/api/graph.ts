import type { BeadState } from '../../shared/domain/bead.ts';
import type { Store } from '../../shared/store/store.ts';
import { requireStanding, type Standing, type View } from '../../shared/store/view/view.ts';
import { cardOf } from './cards.ts';
import type { Graph } from './schemas/beads.ts';

function neighbours(view: View, { bead }: Standing, limit: number): string[] {
  const above = bead.dependencies?.map((edge) => edge.depends_on_id) ?? [];
  return [...above, ...view.dependents(bead.id, limit).map(({ id }) => id)];
}

/** Spreads from each seed in turn, the nearest beads first, until there are `limit`. */
function spread(view: View, seeds: Standing[], limit: number, throughClosed: boolean): Standing[] {
  const found = new Map<string, Standing>();
  for (const seed of seeds) {
    const frontier = new Set([seed.bead.id]);
    for (const id of frontier) {
      if (found.size >= limit) return [...found.values()];
      const standing = found.has(id) ? undefined : view.standing(id);
      if (!standing) continue;
      found.set(id, standing);
      if (throughClosed || standing.state !== 'done')
        for (const next of neighbours(view, standing, limit)) frontier.add(next);
    }
  }
  return [...found.values()];
}

/** Unfinished work that has dependencies or, where there is none, what was finished last. */
function currentWork(view: View, limit: number): Standing[] {
  const linked = (state: BeadState): Standing[] =>
    view.list({ state, limit }).filter((standing) => neighbours(view, standing, 1).length > 0);
  const unfinished = (['claimed', 'blocked', 'ready'] as const).flatMap(linked);
  return unfinished.length > 0
    ? spread(view, unfinished, limit, false)
    : spread(view, linked('done'), limit, true);
}

export function graphOf(store: Store, around: string | undefined, limit: number): Graph {
  const { db, view } = store;
  return db.snapshot(() => {
    const found =
      around === undefined
        ? currentWork(view, limit + 1)
        : spread(view, [requireStanding(view, around)], limit + 1, true);
    const shown = found.slice(0, limit);
    const ids = new Set(shown.map(({ bead }) => bead.id));
    return {
      nodes: shown.map((standing) => cardOf(store, standing)),
      edges: shown.flatMap(({ bead: { id, dependencies = [] } }) =>
        dependencies
          .filter((edge) => ids.has(edge.depends_on_id))
          .map((edge) => ({ id, dependsOn: edge.depends_on_id, type: edge.type })),
      ),
      truncated: found.length > limit,
    };
  });
}
