// What dropping a bead does to the beads around it. The operation and the dashboard's dialog both ask here.
import { parentOf } from '../domain/bead.ts';
import { isOurs } from '../domain/claim.ts';
import type { Store } from '../store/store.ts';
import { neighbours } from '../store/view/readiness.ts';
import { requireStanding, type Standing } from '../store/view/view.ts';
import { RouseError } from '../support/errors.ts';
import { unique } from '../support/lists.ts';
import type { Dropping } from './schemas.ts';

/** Whether the bead is claimed by the fleet, which runs it, lands it or keeps it for an answer. */
export function isHeldByFleet({ runs, progress }: Store, { bead }: Standing): boolean {
  return [runs.openOn(bead.id)?.claim, progress.get(bead.id).claim].some(
    (claim) => claim && isOurs(bead, claim),
  );
}

/** The given beads and their unclosed descendants, parents first. A bead that `keeps` refuses hides those under it. */
export function withUnclosedBelow(
  { view }: Store,
  roots: readonly string[],
  keeps: (standing: Standing) => boolean = () => true,
): Standing[] {
  const found: Standing[] = [];
  const ids = new Set(roots);
  for (const id of ids) {
    const standing = view.standing(id);
    if (!standing || standing.state === 'done' || !keeps(standing)) continue;
    found.push(standing);
    if (standing.family === 'open') for (const child of view.children(id)) ids.add(child);
  }
  return found;
}

/** A split bead closes with its last open child, unless that child was dropped. */
function splitsCompletedBy({ view, progress }: Store, { bead }: Standing): string[] {
  const parent = parentOf(bead);
  if (parent === undefined || progress.get(parent).hold !== 'split') return [];
  return view.children(parent).every((id) => id === bead.id || view.standing(id)?.state === 'done')
    ? [parent]
    : [];
}

export function droppingOf(store: Store, id: string, actor: string): Dropping {
  const { view, progress } = store;
  const root = requireStanding(view, id);
  const left = new Set<string>();
  const isFree = (standing: Standing): boolean => {
    const { bead, state } = standing;
    if (state === 'claimed' && bead.assignee !== actor && !isHeldByFleet(store, standing)) left.add(bead.id);
    return !left.has(bead.id);
  };
  if (root.state === 'done') throw new RouseError('conflict', `${id} is closed already.`);
  if (!isFree(root))
    throw new RouseError(
      'conflict',
      `${id} is claimed by ${root.bead.assignee ?? 'someone'}, so it is theirs to drop.`,
    );

  const family = withUnclosedBelow(store, [id], isFree).map(({ bead }) => bead.id);
  // Nobody needs an answer to the question of a dropped bead.
  const questions = withUnclosedBelow(
    store,
    family.flatMap((each) => progress.get(each).questionBead ?? []),
    isFree,
  );
  const dropped = new Set([...family, ...questions.map(({ bead }) => bead.id)]);
  const waiting = unique([...dropped].flatMap((each) => neighbours(store.db, each))).filter((other) =>
    view.blockers(other).some((blocker) => dropped.has(blocker)),
  );
  const below = withUnclosedBelow(store, waiting, (each) => !dropped.has(each.bead.id) && isFree(each));
  const parents = splitsCompletedBy(store, root).map((parent) => requireStanding(view, parent));
  const parked = [...below, ...parents].filter(
    (each) => each.state !== 'other' && (each.bead.status === 'open' || isHeldByFleet(store, each)),
  );
  return {
    beadId: id,
    dropped: [...dropped].reverse(),
    parked: unique(parked.map(({ bead }) => bead.id)),
    left: [...left],
  };
}
