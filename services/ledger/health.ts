import { leaseClock } from '../../shared/store/lease-clock.ts';
import { codeOf, messageOf } from '../../shared/support/errors.ts';
import { throttledWarning, type Log } from '../../shared/support/log.ts';
import { loop, type Loop, type Service } from '../../shared/support/loop.ts';
import { SECOND } from '../../shared/support/time.ts';
import { moveWaitsBack, stepBackSince } from './clock-steps.ts';
import type { WritableStore } from './writable-store.ts';

const EVERY_MS = 2 * SECOND;
/** A fault shows until this long has passed without another, and the ledger has been read since. */
const FAULT_LINGERS_MS = 3 * SECOND;

/** Writes down how the ledger is doing, for the API, `status` and `drain` to read. */
export class HealthReporter implements Service {
  #syncedAt: number;
  #fault: { message: string; at: number; syncedSince?: true } | undefined;
  readonly #warn: (message: string) => void;
  readonly #writing: Loop;

  constructor(
    private readonly store: WritableStore,
    private readonly holder: string,
    log: Log,
  ) {
    this.#syncedAt = store.health.get()?.syncedAt ?? 0;
    this.#warn = throttledWarning(log);
    this.#writing = loop(
      () => EVERY_MS,
      () => this.#write(3 * EVERY_MS),
      (error) => this.#warn(messageOf(error)),
    );
    store.events.on('fault', this.failed).on('unlocked', this.#afterBatch);
  }

  synced(): void {
    this.#noteSynced();
    this.#writing.wake();
  }

  readonly failed = (error: unknown): void => {
    const isNews = !this.#fault;
    this.#fault = { message: messageOf(error), at: performance.now() };
    this.#warn(this.#fault.message);
    if (isNews) this.#writing.wake();
  };

  async stop(): Promise<void> {
    this.store.events.off('fault', this.failed).off('unlocked', this.#afterBatch);
    await this.#writing.stop();
    if (this.store.health.get()?.holder === this.holder) this.#write(0);
  }

  /** A request that was refused is no fault of the ledger's. */
  readonly #afterBatch = (error?: unknown): void => {
    if (error && ['unavailable', 'internal'].includes(codeOf(error))) this.failed(error);
  };

  #noteSynced(): void {
    this.#syncedAt = Date.now();
    if (this.#fault) this.#fault.syncedSince = true;
  }

  #write(lastsMs: number): void {
    const { db, ledger, health } = this.store;
    if (!ledger.upstream) this.#noteSynced();
    if (this.#fault?.syncedSince && performance.now() - this.#fault.at > FAULT_LINGERS_MS)
      this.#fault = undefined;
    // In one transaction, so that a step of the clock is followed once.
    db.transaction(() => {
      const last = health.get();
      const stepMs = last && stepBackSince(last);
      if (stepMs) moveWaitsBack(this.store, stepMs);
      this.#report(lastsMs);
    });
  }

  #report(lastsMs: number): void {
    const { ledger, lock, health } = this.store;
    health.set({
      holder: this.holder,
      beat: { time: Date.now(), stamp: leaseClock(), lastsMs },
      syncedAt: this.#syncedAt,
      error: this.#fault?.message,
      bdVersion: ledger.upstream?.version,
      bdCalls: ledger.upstream?.calls ?? 0,
      lockWaits: lock.waits,
    });
  }
}
