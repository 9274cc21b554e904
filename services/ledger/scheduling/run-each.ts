// Runs follow-ups so that one which always fails holds up no other, and keeps no drain from ending.
import { SECOND } from '../../../shared/support/time.ts';
import type { WritableStore } from '../writable-store.ts';

export interface FollowUp {
  beadId: string;
  run(): Promise<void>;
}

/** Where the ledger itself is down, each follow-up may wait for a timeout, and all that time the lock is held. */
const MAX_FAILING_MS = 5 * SECOND;
/** A drain waits through this many failures in a row. A fleet that stays up goes on trying. */
const STRIKES_TO_BE_STUCK = 5;

interface Failures {
  strikes: number;
  error: unknown;
}

/** By bead, for the follow-ups that failed when they were last tried. */
const failuresOf = new WeakMap<WritableStore, Map<string, Failures>>();

/** Undefined unless the follow-up keeps failing. */
export function stuckOn(store: WritableStore, { beadId }: FollowUp): Failures | undefined {
  const failures = failuresOf.get(store)?.get(beadId);
  return failures && failures.strikes >= STRIKES_TO_BE_STUCK ? failures : undefined;
}

/** Throws the first failure at the end. What has failed most often goes last, so a round that is cut short starves nothing. */
export async function runEach(store: WritableStore, followUps: readonly FollowUp[]): Promise<void> {
  const due = new Set(followUps.map(({ beadId }) => beadId));
  const failures = new Map([...(failuresOf.get(store) ?? [])].filter(([beadId]) => due.has(beadId)));
  failuresOf.set(store, failures);
  const strikesOf = ({ beadId }: FollowUp): number => failures.get(beadId)?.strikes ?? 0;
  const errors: unknown[] = [];
  let failingMs = 0;
  for (const followUp of followUps.toSorted((a, b) => strikesOf(a) - strikesOf(b))) {
    const startedAt = performance.now();
    try {
      await followUp.run();
      failures.delete(followUp.beadId);
    } catch (error) {
      errors.push(error);
      failures.set(followUp.beadId, { strikes: strikesOf(followUp) + 1, error });
      failingMs += performance.now() - startedAt;
      if (failingMs > MAX_FAILING_MS) break;
    }
  }
  if (errors.length > 0) throw errors[0];
}
