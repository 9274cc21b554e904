// Runs follow-ups so that one which always fails holds up no other.
import { SECOND } from '../../../shared/support/time.ts';
import type { WritableStore } from '../writable-store.ts';

export interface FollowUp {
  beadId: string;
  run(): Promise<void>;
}

/** Where the ledger itself is down, each follow-up may wait for a timeout, and all that time the lock is held. */
const MAX_FAILING_MS = 5 * SECOND;

/** The beads whose follow-up failed when it was last tried. The latest failure comes last. */
const failingOf = new WeakMap<WritableStore, Set<string>>();

/** Throws the first failure at the end. What failed goes last next time, so a round that is cut short starves nothing. */
export async function runEach(store: WritableStore, followUps: readonly FollowUp[]): Promise<void> {
  const due = new Set(followUps.map(({ beadId }) => beadId));
  const order = [...(failingOf.get(store) ?? [])].filter((beadId) => due.has(beadId));
  const failing = new Set(order);
  failingOf.set(store, failing);
  const errors: unknown[] = [];
  let failingMs = 0;
  for (const followUp of followUps.toSorted((a, b) => order.indexOf(a.beadId) - order.indexOf(b.beadId))) {
    const startedAt = performance.now();
    failing.delete(followUp.beadId);
    try {
      await followUp.run();
    } catch (error) {
      errors.push(error);
      failing.add(followUp.beadId);
      failingMs += performance.now() - startedAt;
      if (failingMs > MAX_FAILING_MS) break;
    }
  }
  if (errors.length > 0) throw errors[0];
}
