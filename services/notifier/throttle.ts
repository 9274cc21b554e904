// Decides when a receiver gets its next message, and how many events go into it.
import { SECOND } from '../../shared/support/time.ts';

/** A receiver may get this many messages at once, and earns another with each interval. */
const BURST = 10;
const INTERVAL_MS = 20 * SECOND;
/** More events than this, waiting together, become a digest. */
const MOST_SINGLES = 5;

export class Throttle {
  #allowance = BURST;
  #countedAt: number | undefined;

  constructor(readonly largestDigest: number) {}

  /**
   * How many of the waiting events to send now as one message; 0 to wait. A full digest never waits, so that a
   * flood cannot outgrow its delivery. Nor does what is left when Rouse stops.
   */
  take(waiting: number, isLast: boolean, now = performance.now()): number {
    this.#allowance = Math.min(BURST, this.#allowance + (now - (this.#countedAt ?? now)) / INTERVAL_MS);
    this.#countedAt = now;
    if (waiting === 0 || (this.#allowance < 1 && waiting < this.largestDigest && !isLast)) return 0;
    const size =
      waiting <= Math.min(this.#allowance, MOST_SINGLES) ? 1 : Math.min(waiting, this.largestDigest);
    this.#allowance = Math.max(0, this.#allowance - 1);
    return size;
  }
}
