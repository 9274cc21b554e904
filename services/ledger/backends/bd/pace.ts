// How much to ask of bd at once, and when to leave it alone. Both follow from the times that its calls have taken.
import { SECOND, sleep } from '../../../../shared/support/time.ts';
import type { Workload } from '../upstream.ts';

/** How long one call should take. On a server, only Rouse's own requests wait behind it. */
const CALL_MS = { embedded: 4 * SECOND, server: 10 * SECOND };
/** A bd that finds embedded Dolt locked tries again after ever longer pauses, each up to half as long again at random. */
const RETRY = { firstMs: SECOND / 2, jitter: 1.5, longestMs: 7.5 * SECOND };
/** Rouse rests before a batch that would take it this far ahead, and, only if that runs long, between two of its calls. */
const REST_AFTER_MS = { batch: 2 * SECOND, call: 6 * SECOND };

const WRITES = ['update', 'close'] as const;

/** The longest pause that a bd can begin when it has waited this long. */
const longestPauseAfter = (waitedMs: number): number =>
  Math.min(RETRY.jitter * (RETRY.firstMs + waitedMs), RETRY.longestMs);

export class BdPace {
  /** Whether one bd at a time can open the ledger, so that a person's bd waits for Rouse's. */
  isEmbedded = false;
  /** Set in a process that works unattended. A person's own command has nobody to give way to. */
  givesWay = false;
  /** The latest time for one id, including its share of the call's start. */
  readonly #msPerId = new Map<Workload['kind'], number>();
  /** By how much the time in calls exceeded the time between them, as of the last call's end. */
  #ahead = { ms: 0, at: 0 };

  /** How many ids a call of this kind may have. Before any has been timed, that is one. */
  idsPerCall(kind: 'show' | 'write'): number {
    const ms = this.#slowestPerId(kind);
    return ms > 0 ? Math.max(1, Math.floor(this.#callMs / ms)) : 1;
  }

  /** Splits ids into calls. Each call's size is chosen when the one before it has been timed. */
  *split<T>(items: readonly T[], kind: 'show' | 'write', most = Infinity): Generator<T[]> {
    for (let start = 0; start < items.length;) {
      const some = items.slice(start, start + Math.min(most, this.idsPerCall(kind)));
      start += some.length;
      yield some;
    }
  }

  expectedMs({ kind, ids }: Workload): number {
    return ids * (this.#msPerId.get(kind) ?? 0);
  }

  /** A call that failed may have done only part of its work, so it counts only if it was slow all the same. */
  measured(workload: Workload, ms: number, succeeded: boolean): void {
    if (succeeded || ms > Math.max(this.expectedMs(workload), this.#callMs))
      this.#msPerId.set(workload.kind, ms / workload.ids);
  }

  /** After a call that had to be killed, nothing is known of bd's speed. */
  forget(): void {
    this.#msPerId.clear();
  }

  wasBusy(ms: number): void {
    const at = performance.now();
    this.#ahead = { ms: Math.min(this.#aheadAt(at - ms) + ms, RETRY.longestMs), at };
  }

  /**
   * Leaves embedded Dolt unlocked until a bd that has been waiting for it must have tried again. A waiting bd is not
   * queued, so a shorter rest could pass between two of its tries. `ids`: how many beads the batch may write.
   */
  async giveWay(before: 'batch' | 'call', ids = 0): Promise<void> {
    if (!this.isEmbedded || !this.givesWay) return;
    const now = performance.now();
    const ahead = this.#aheadAt(now);
    if (ahead > 0 && ahead + ids * this.#slowestPerId('write') >= REST_AFTER_MS[before])
      await sleep(this.#ahead.at + longestPauseAfter(this.#ahead.ms) - now);
  }

  get #callMs(): number {
    return this.isEmbedded ? CALL_MS.embedded : CALL_MS.server;
  }

  /** Zero before any call of the kind has been timed. */
  #slowestPerId(kind: 'show' | 'write'): number {
    return Math.max(...(kind === 'show' ? [kind] : WRITES).map((each) => this.#msPerId.get(each) ?? 0));
  }

  #aheadAt(time: number): number {
    return Math.max(0, this.#ahead.ms - (time - this.#ahead.at));
  }
}
