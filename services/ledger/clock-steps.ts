// Waits that people see, such as a backoff, end at a time of day. Setting the clock back must not lengthen them.
import { ageOf } from '../../shared/store/lease-clock.ts';
import { PullRequests } from '../../shared/store/pull-requests.ts';
import type { Health, Store } from '../../shared/store/store.ts';
import { SECOND } from '../../shared/support/time.ts';

/** A smaller difference between the two clocks is not worth following. */
const SMALLEST_STEP_MS = 2 * SECOND;

/** How far the time of day has been set back since a ledger service wrote this, or 0. */
export function stepBackSince({ beat }: Health): number {
  const step = beat ? beat.time + ageOf(beat.stamp) - Date.now() : 0;
  return step >= SMALLEST_STEP_MS ? step : 0;
}

/** A time that a provider or a forge has named stays as it is, since their clocks have not moved. */
export function moveWaitsBack({ db, progress, roles, mergeQueues }: Store, ms: number): void {
  const earlier = (time: number | undefined): number | undefined => time && time - ms;
  for (const held of progress.held('backoff')) progress.set({ ...held, dueAt: earlier(held.dueAt) });
  for (const [role, { fault }] of roles.all())
    if (fault?.guessed)
      roles.change(role, (state) => ({ ...state, fault: { ...fault, until: fault.until - ms } }));
  for (const queue of mergeQueues.all()) {
    queue.surveyedAt = earlier(queue.surveyedAt);
    if (queue.fault) queue.fault.retryAt -= ms;
    mergeQueues.save(queue);
  }
  const pulls = new PullRequests(db);
  for (const pull of pulls.open()) {
    if (pull.fault && !pull.fault.limited) pull.fault.retryAt -= ms;
    pulls.save({ ...pull, readAt: earlier(pull.readAt) });
  }
}
