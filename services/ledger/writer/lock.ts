import { readFileSync, writeSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { RouseError } from '../../../shared/support/errors.ts';
import { FileLock } from '../../../shared/support/file-lock.ts';
import { MINUTE, sleep, span } from '../../../shared/support/time.ts';

const MAX_WAIT_MS = 2 * MINUTE;
/** The turnstile only keeps order, so a frozen process that stands in it delays others this long at most. */
const TURNSTILE_WAIT_MS = 50;

async function take(lock: FileLock, waitMs: number): Promise<boolean> {
  const started = performance.now();
  // Safeguard: lock
  while (!lock.tryTake()) {
    const waited = performance.now() - started;
    if (waited > waitMs) return false;
    await sleep(Math.min(1 + waited / 20, 10));
  }
  return true;
}

/** The one-writer lock, which lives in the ledger's own directory. */
export class LedgerLock {
  readonly #write: FileLock;
  /** Held while waiting, so that a busy holder cannot take the lock back before a waiter has had it. */
  readonly #turnstile: FileLock;
  readonly #name = `pid ${process.pid} on ${hostname()}`.padEnd(128);
  readonly waits = { count: 0, totalMs: 0 };

  constructor(dir: string) {
    this.#write = new FileLock(join(dir, 'write.lock'));
    this.#turnstile = new FileLock(join(dir, 'queue.lock'));
  }

  /** A process that is given this descriptor keeps the lock alive if this one is killed. */
  get fd(): number {
    return this.#write.fd;
  }

  /** Not re-entrant: within a process, the Writer sends one job at a time. */
  async hold<T>(work: () => Promise<T>): Promise<T> {
    const started = performance.now();
    const queued = await take(this.#turnstile, TURNSTILE_WAIT_MS);
    const taken = await take(this.#write, MAX_WAIT_MS);
    if (queued) this.#turnstile.release();
    if (!taken)
      throw new RouseError(
        'unavailable',
        `The ledger has been locked for ${span(MAX_WAIT_MS)} by ${this.#lastHolder()}.`,
      );
    try {
      this.waits.count++;
      this.waits.totalMs += performance.now() - started;
      writeSync(this.fd, this.#name, 0);
      return await work();
    } finally {
      this.#write.release();
    }
  }

  /** Who holds the lock at this moment, if anyone. */
  holder(): string | undefined {
    const probe = new FileLock(this.#write.path);
    const free = probe.tryShare();
    probe.close();
    return free ? undefined : this.#lastHolder();
  }

  close(): void {
    this.#write.close();
    this.#turnstile.close();
  }

  #lastHolder(): string {
    return readFileSync(this.#write.path, 'utf8').trim();
  }
}
