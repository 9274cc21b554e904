// Keeps the view of a bd ledger current with writes that did not come through this service.
import { readFileSync, watch } from 'node:fs';
import { join } from 'node:path';
import type { Books } from '../../shared/books/books.ts';
import { current } from '../../shared/desk/turn.ts';
import type { BdLedger } from '../../shared/ledger/bd/ledger.ts';
import { hasBead } from '../../shared/runs/run.ts';
import { loop, Stack, type Loop } from '../../shared/support/loop.ts';
import { MINUTE, SECOND } from '../../shared/support/time.ts';

/** Where bd notes the bead that it last made or changed. Only a hint: many writes leave it alone. */
const HINT_FILE = 'last-touched';
/** Polling takes at most this share of bd's time, however large the ledger. */
const POLL_SHARE = 1 / 20;
const AFTER_HINT_MS = SECOND;
const OWN_ECHO_MS = 30;

export interface FollowerOptions {
  pollMs: number;
  isIdle(): boolean;
  onSynced(): void;
  onError(error: unknown): void;
}

export function followBd(books: Books, ledger: BdLedger, options: FollowerOptions): Loop {
  const stack = new Stack();
  let pauseMs = 0;
  let thoroughAt = performance.now();
  let [hasHistory, wasIdle] = [false, true];
  let justRead = performance.now() - ledger.listing.at < SECOND;

  /** The first reading of the closed beads is slow on a long ledger, so it gives way to work for a minute. */
  const beThorough = async (): Promise<void> => {
    await current(books, { scope: 'all', threads: 'all' });
    const claims = books.runs
      .list({ live: true })
      .filter(hasBead)
      .map((run) => ({ id: run.beadId, actor: run.claim.actor }));
    await books.writer.alone(() => ledger.renewClaims(claims));
    [thoroughAt, hasHistory] = [performance.now(), true];
  };
  const poll = async (): Promise<void> => {
    pauseMs = Math.min(options.pollMs, 2 * SECOND);
    const due = performance.now() - thoroughAt > MINUTE;
    if (!due && !justRead) await current(books, { scope: 'unclosed', threads: 'unclosed' });
    justRead = false;
    const idle = !hasHistory && options.isIdle();
    if (due || (idle && wasIdle)) await beThorough();
    wasIdle = idle;
    pauseMs = Math.max(options.pollMs, ledger.listing.ms / POLL_SHARE);
    options.onSynced();
  };
  const polling = stack.add(
    loop(
      () => pauseMs,
      poll,
      (error) => options.onError(error),
    ),
  );

  let pollSoon: NodeJS.Timeout | undefined;
  let lastHint = '';
  const takeHint = (): void => {
    const id = readFileSync(join(ledger.dir, HINT_FILE), 'utf8').trim();
    const isNew = id !== lastHint && !books.view.bead(id);
    // Rouse's own calls write the hint too.
    if (!id || (!isNew && Date.now() - ledger.bd.busyUntil < OWN_ECHO_MS)) return;
    lastHint = id;
    if (isNew) current(books, { ids: [id] }).catch((error: unknown) => options.onError(error));
    // The hint names one bead, and there may have been more.
    pollSoon ??= setTimeout(() => {
      pollSoon = undefined;
      polling.wake();
    }, AFTER_HINT_MS);
  };
  const watcher = watch(ledger.dir, (_, name) => {
    try {
      if (name === HINT_FILE) takeHint();
    } catch {
      // The file is being replaced, and the next event tells.
    }
  }).on('error', () => undefined);
  stack.defer(() => [watcher.close(), clearTimeout(pollSoon)]);
  return { wake: () => polling.wake(), stop: () => stack.stop() };
}
