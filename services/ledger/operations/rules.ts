// What may be done to a bead. bd checks some of this in some versions; Rouse checks it for all.
import { claimedSince, type Bead } from '../../../shared/domain/bead.ts';
import { MAX_LABEL_BYTES, MAX_TEXT_BYTES, MAX_TITLE_BYTES } from '../../../shared/domain/limits.ts';
import { whyNotWork } from '../../../shared/domain/work.ts';
import { obstacleToFleet, obstacleToPerson, type Obstacle } from '../../../shared/store/obstacles.ts';
import { requireStanding, type Standing, type View } from '../../../shared/store/view/view.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { span } from '../../../shared/support/time.ts';
import { knownVersion, supports } from '../backends/bd/versions.ts';
import type { Link } from '../backends/ledger.ts';

function holderOf(bead: Bead): string {
  const since = claimedSince(bead);
  return `${bead.id} is claimed by ${bead.assignee ?? 'someone'} since ${since} (${span(Date.now() - Date.parse(since))} ago)`;
}

function holdOn(view: View, { bead, held }: Standing): string | undefined {
  if (!held) return undefined;
  const blockers = view.blockers(bead.id);
  return blockers.length > 0
    ? `${bead.id} is blocked by ${blockers.slice(0, 10).join(', ')}`
    : `${bead.id} is deferred until ${bead.defer_until ?? 'later'}`;
}

function refusalFor(obstacle: Obstacle, view: View, standing: Standing): string {
  const { bead } = standing;
  const { id } = bead;
  switch (obstacle) {
    case 'closed':
    case 'parked':
    case 'set-aside':
      return `${id} is ${bead.status}`;
    case 'running':
      return standing.state === 'claimed' ? holderOf(bead) : `${id} has a run that has not ended`;
    case 'landing':
      return `the work on ${id} is in the merge queue`;
    case 'conflict':
      return `${id} waits for its turn to resolve a conflict`;
    case 'claimed':
    case 'waiting':
    case 'blocked-since-asking':
      return holderOf(bead);
    case 'not-work':
      return whyNotWork(bead);
    case 'blocked':
      return (
        holdOn(view, standing) ?? `${id} is under ${view.heldAncestor(id) ?? 'a bead'}, which is blocked`
      );
    case 'assigned':
      return `${id} is assigned to ${bead.assignee}`;
    case 'children':
      return `${id} has children, so it is not work itself`;
    case 'held':
      return `${id} waits for the agent that created it`;
    case 'backoff':
      return `${id} waits for its next attempt`;
  }
}

/** Why the actor cannot claim the bead that they named, if they cannot. */
export function claimRefusal(view: View, standing: Standing, actor: string): string | undefined {
  const obstacle = obstacleToPerson(view.db, standing.bead.id, actor, true);
  return obstacle && refusalFor(obstacle, view, standing);
}

/** Why the fleet cannot start a bead that is not a candidate. */
export function startRefusal(view: View, standing: Standing, byId?: boolean): string {
  const obstacle = obstacleToFleet(view.db, standing.bead.id, byId);
  if (!obstacle) throw new Error(`${standing.bead.id} has no obstacle.`);
  return refusalFor(obstacle, view, standing);
}

/** Why the actor cannot close the bead, if they cannot. */
export function closeObstacle(view: View, standing: Standing, actor: string): string | undefined {
  const { bead, state, family } = standing;
  if (state === 'claimed' && bead.assignee && bead.assignee !== actor) return holderOf(bead);
  if (family === 'open') return `${bead.id} has open children`;
  if (bead.status === 'pinned' || bead.pinned) return `${bead.id} is pinned`;
  return view.blockers(bead.id).length > 0 ? holdOn(view, standing) : undefined;
}

/** Whether `from` must wait for `to`, through blockers or parents, and blockers that are `intended`. */
export function reaches(
  view: View,
  from: string,
  to: string,
  intended?: ReadonlyMap<string, string[]>,
): boolean {
  const seen = new Set([from]);
  for (const id of seen) {
    if (id === to) return true;
    for (const blocker of intended?.get(id) ?? []) seen.add(blocker);
    for (const edge of view.bead(id)?.dependencies ?? [])
      if (isOrdering(edge.type)) seen.add(edge.depends_on_id);
  }
  return false;
}

export function isOrdering(type: string): boolean {
  return type === 'blocks' || type === 'conditional-blocks' || type === 'parent-child';
}

/** A ledger keeps one edge between two beads. A child that waited for its parent would never start. */
export function checkDraftLinks(links: Link[]): void {
  const twice = links.find((link) =>
    links.some(({ target, type }) => target === link.target && type !== link.type),
  );
  if (twice)
    throw new RouseError(
      'invalid',
      `A bead can have only one kind of link to ${twice.target}. A child cannot also wait for its parent: that would make a cycle.`,
    );
}

/** `source` has no id while it is only a draft. */
export function checkLink(
  view: View,
  source: Pick<Bead, 'issue_type' | 'dependencies'> & { id?: string },
  { target, type }: Link,
): void {
  const other = requireStanding(view, target).bead;
  const edge = source.dependencies?.find(({ depends_on_id: id }) => id === target);
  if (edge)
    checkDraftLinks([
      { target, type },
      { target, type: edge.type },
    ]);
  const mixesTypes = type === 'blocks' && (source.issue_type === 'epic') !== (other.issue_type === 'epic');
  if (mixesTypes && !supports(knownVersion(view).get()?.number, 'blocksAcrossTypes')) {
    throw new RouseError(
      'invalid',
      `An epic and a task cannot block each other, and ${target} is of type ${other.issue_type}.`,
    );
  }
  if (source.id && (source.id === target || (isOrdering(type) && reaches(view, target, source.id)))) {
    throw new RouseError('invalid', `${source.id} cannot depend on ${target}: that would make a cycle.`);
  }
}

export function checkText(field: string, text: string, maxBytes = MAX_TEXT_BYTES): void {
  const size = Buffer.byteLength(text);
  if (text.trim() === '') throw new RouseError('invalid', `The ${field} is empty.`);
  if (text.includes('\0')) throw new RouseError('invalid', `The ${field} holds a NUL character.`);
  if (size > maxBytes)
    throw new RouseError('invalid', `The ${field} is ${size} bytes long; the limit is ${maxBytes}.`);
}

export function checkFields(fields: {
  title?: string;
  description?: string;
  priority?: number;
  labels?: string[];
}): void {
  const { title, description, priority = 2, labels = [] } = fields;
  if (title !== undefined) checkText('title', title, MAX_TITLE_BYTES);
  if (description?.trim()) checkText('description', description);
  for (const label of labels) checkText('label', label, MAX_LABEL_BYTES);
  if (![0, 1, 2, 3, 4].includes(priority))
    throw new RouseError('invalid', 'The priority must be 0 (highest) to 4.');
}
