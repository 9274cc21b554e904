// Keeps the view of a mirrored ledger current with writes that did not come through this service.
import { loop, ServiceStack, type Loop } from '../../shared/support/loop.ts';
import { MINUTE, SECOND } from '../../shared/support/time.ts';
import type { Upstream } from './backends/upstream.ts';
import { refreshView } from './operations/locked-write.ts';
import type { WritableStore } from './writable-store.ts';

/** Polling takes at most this share of bd's time, however large the ledger. */
const POLL_SHARE = 1 / 20;
/** A hint brings the next poll forward, but even a stream of hints leaves polling no more than this share. */
const HINTED_SHARE = 1 / 4;
const AFTER_HINT_MS = SECOND;
const AFTER_FAILURE_MS = 2 * SECOND;

export interface PollerOptions {
  pollMs: number;
  isIdle: () => boolean;
  onSynced: () => void;
  onError: (error: unknown) => void;
}

/** When to read the closed beads too: once a minute, or less often on a slow bd. The first time is slow on a long ledger, so it gives way to work. */
class FullReads {
  #dueAt = performance.now() + MINUTE;
  #hadOne = false;
  #wasIdle = true;

  get due(): boolean {
    return performance.now() >= this.#dueAt;
  }

  /** The first comes early if two polls running have found nothing to do. */
  polled(isIdle: () => boolean): void {
    if (this.#hadOne) return;
    const idle = isIdle();
    if (idle && this.#wasIdle) this.#dueAt = 0;
    this.#wasIdle = idle;
  }

  async run(read: () => Promise<void>): Promise<void> {
    const started = performance.now();
    await read();
    // The first is an export, whose time says nothing of the later ones.
    const ms = this.#hadOne ? performance.now() - started : 0;
    this.#dueAt = performance.now() + Math.max(MINUTE, ms / POLL_SHARE);
    this.#hadOne = true;
  }
}

export function pollBd(store: WritableStore, upstream: Upstream, options: PollerOptions): Loop {
  const { pollMs, isIdle, onSynced, onError } = options;
  const stack = new ServiceStack();
  upstream.pace.givesWay = true;
  const fullReads = new FullReads();
  // `drain` has just read the ledger, which does for the first poll. The longer that took, the longer it does.
  let justRead = performance.now() - upstream.listing.at < SECOND + upstream.listing.ms;
  const poll = async (): Promise<void> => {
    if (!justRead && !fullReads.due) await refreshView(store, { scope: 'unclosed', threads: 'unclosed' });
    justRead = false;
    fullReads.polled(isIdle);
    if (fullReads.due) await fullReads.run(() => refreshView(store, { scope: 'all', threads: 'all' }));
    onSynced();
  };
  const pause = (failed: boolean): number => {
    if (failed) return Math.min(pollMs, AFTER_FAILURE_MS);
    // A comment leaves no hint, so the pace is kept up while one may be awaited.
    const atRest = !store.runs.anyOpen() && store.view.asking().length === 0;
    return Math.max(atRest ? 2 * pollMs : pollMs, upstream.listing.ms / POLL_SHARE);
  };
  const polling = stack.add(loop(pause, poll, onError));

  let pollSoon: NodeJS.Timeout | undefined;
  stack.defer(() => clearTimeout(pollSoon));
  stack.add(
    upstream.watch((newId) => {
      if (newId) refreshView(store, { ids: [newId] }).catch(onError);
      // A hint names one bead at most, and there may have been more.
      const { at, ms } = upstream.listing;
      const waitMs = Math.max(AFTER_HINT_MS, at + ms / HINTED_SHARE - performance.now());
      pollSoon ??= setTimeout(() => {
        pollSoon = undefined;
        polling.wake();
      }, waitMs);
    }),
  );
  return { wake: () => polling.wake(), stop: () => stack.stop() };
}
