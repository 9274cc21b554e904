// Refuses an action whose user saw a state that has changed since. Each check is made under the lock or in the
// transaction of the change. An action that names no state is never refused here.
import type { AgentMap } from '../../../shared/config/agent-map.ts';
import {
  beadVersion,
  changedPart,
  jointVersion,
  roleVersion,
  type BeadPart,
} from '../../../shared/reports/versions.ts';
import { whyOf } from '../../../shared/reports/why.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import type { WritableStore } from '../writable-store.ts';

/** The parts of a bead on which each kind of action rests. */
const RESTS_ON = {
  edit: ['fields'],
  comment: ['fields'],
  answer: ['questions'],
  steer: ['work'],
  review: ['work'],
  drop: ['fields', 'work'],
} as const satisfies Record<string, BeadPart[]>;

const outdated = (news: string): RouseError => new RouseError('conflict', `${news} Nothing was done.`);

export function requireVersion(expected: string | undefined, present: () => string, news: string): void {
  if (expected !== undefined && expected !== present()) throw outdated(news);
}

/** The caller has refreshed the bead. */
export async function requireAsSeen(
  store: WritableStore,
  action: keyof typeof RESTS_ON,
  { id, expected }: { id: string; expected?: string },
): Promise<void> {
  if (expected === undefined) return;
  if (action === 'answer') await store.ledger.loadThreads([id]);
  switch (changedPart(expected, beadVersion(store, id), RESTS_ON[action])) {
    case 'fields':
      throw outdated(`${id} has been edited since you looked.`);
    case 'questions':
      throw outdated(
        store.view.standing(id)?.asking
          ? `${id} has a newer question than the one that you saw.`
          : `The question on ${id} has been answered since you looked.`,
      );
    case 'work':
      throw outdated(
        `${id} has moved on since you looked. ${whyOf(store, await store.agentMap(), id).summary}`,
      );
    case undefined:
  }
}

export function requireRolesAsSeen(
  { roles }: WritableStore,
  agentMap: AgentMap,
  names: string[],
  expected: string | undefined,
): void {
  const present = (): string => {
    const [pauses, states] = [roles.pauses(agentMap), roles.all()];
    return jointVersion(names.map((role) => roleVersion(role, pauses.get(role), states.get(role))));
  };
  const who = names.length === 1 ? names.join() : 'A role';
  requireVersion(expected, present, `${who} has been paused or resumed since you looked.`);
}
