// Keeps the view of a mirrored ledger current with writes that did not come through this service.
import { hasBead } from '../../shared/domain/run.ts';
import { loop, ServiceStack, type Loop } from '../../shared/support/loop.ts';
import { MINUTE, SECOND } from '../../shared/support/time.ts';
import type { Upstream } from './backends/upstream.ts';
import { refreshView } from './operations/locked-write.ts';
import type { WritableStore } from './writable-store.ts';

/** Polling takes at most this share of bd's time, however large the ledger. */
const POLL_SHARE = 1 / 20;
const AFTER_HINT_MS = SECOND;
const AFTER_FAILURE_MS = 2 * SECOND;

export interface PollerOptions {
  pollMs: number;
  isIdle: () => boolean;
  onSynced: () => void;
  onError: (error: unknown) => void;
}

/** When to read the closed beads too: once a minute. The first time is slow on a long ledger, so it gives way to work. */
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

  done(): void {
    this.#dueAt = performance.now() + MINUTE;
    this.#hadOne = true;
  }
}

async function readWholeLedger(store: WritableStore, upstream: Upstream): Promise<void> {
  await refreshView(store, { scope: 'all', threads: 'all' });
  const claims = store.runs
    .list({ live: true })
    .filter(hasBead)
    .map((run) => ({ id: run.beadId, actor: run.claim.actor }));
  await store.writer.exclusive(() => upstream.renewClaims(claims));
}

export function pollBd(store: WritableStore, upstream: Upstream, options: PollerOptions): Loop {
  const { pollMs, isIdle, onSynced, onError } = options;
  const stack = new ServiceStack();
  const fullReads = new FullReads();
  // `drain` has just read the ledger, which does for the first poll.
  let justRead = performance.now() - upstream.listing.at < SECOND;
  const poll = async (): Promise<void> => {
    if (!justRead && !fullReads.due) await refreshView(store, { scope: 'unclosed', threads: 'unclosed' });
    justRead = false;
    fullReads.polled(isIdle);
    if (fullReads.due) await readWholeLedger(store, upstream).then(() => fullReads.done());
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
      pollSoon ??= setTimeout(() => {
        pollSoon = undefined;
        polling.wake();
      }, AFTER_HINT_MS);
    }),
  );
  return { wake: () => polling.wake(), stop: () => stack.stop() };
}
