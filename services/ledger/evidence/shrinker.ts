import { ledgerStatus } from '../../../shared/reports/status.ts';
import type { Store } from '../../../shared/store/store.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { MINUTE, SECOND, sleep } from '../../../shared/support/time.ts';

/** Pages are 4 KiB. A step moves this many at most, and each goes through SQLite's log. */
const PAGES_PER_STEP = 256;
/** SQLite searches the free pages for each that it moves, so they are given back before there are more than this. */
const MOST_FREE_PAGES = 16_384;
const LONGEST_LOG_PAGES = 2048;
const READER_WAIT_MS = 5 * MINUTE;

/** Takes data out of state.db and gives the room back to the file system, in short transactions. */
export class Shrinker {
  constructor(private readonly store: Store) {}

  /** `removal` deletes a few rows. */
  async remove<T>(removal: () => T): Promise<T> {
    const result = await this.#step(removal);
    if (this.#freePages() > MOST_FREE_PAGES) await this.#giveBack();
    return result;
  }

  /** Afterwards nothing that was removed can be read from the file, since no free page is left in it. */
  async finish(): Promise<void> {
    await this.#giveBack();
    this.store.db.emptyLog(SECOND / 4);
  }

  #freePages(): number {
    return this.store.db.value<number>('PRAGMA main.freelist_count') ?? 0;
  }

  /** Counted first, since a running fleet keeps freeing pages of its own. */
  async #giveBack(): Promise<void> {
    for (let left = this.#freePages(); left > 0; left -= PAGES_PER_STEP)
      await this.#step(() => this.store.db.exec(`PRAGMA main.incremental_vacuum(${PAGES_PER_STEP})`));
  }

  async #step<T>(work: () => T): Promise<T> {
    const { db } = this.store;
    const started = performance.now();
    const result = db.transaction(work);
    const heldMs = performance.now() - started;
    await this.#foldInLog();
    // SQLite has no queue for its lock, so a fleet gets in only during a pause.
    await sleep(ledgerStatus(this.store).holder ? 2 * heldMs : 0);
    return result;
  }

  /** A long read, such as a backup, keeps the log from being reused. Going on would make it grow without end. */
  async #foldInLog(): Promise<void> {
    const { db } = this.store;
    for (
      const deadline = performance.now() + READER_WAIT_MS;
      db.foldInLog() > LONGEST_LOG_PAGES;
      await sleep(100)
    ) {
      if (performance.now() > deadline)
        throw new RouseError(
          'conflict',
          `Another process has been reading ${db.path} for minutes. Prune again when it has ended.`,
        );
    }
  }
}
