import { setMaxListeners } from 'node:events';
import type { WorkerInfo } from '../domain/schemas/fleet.ts';
import { messageOf } from '../support/errors.ts';
import { throttledWarning, type Log } from '../support/log.ts';
import { loop, retryWhileUnavailable, withTimeout, type Loop } from '../support/loop.ts';
import { SECOND } from '../support/time.ts';
import type { Output } from './catalog.ts';
import { createClient, SERVICE_CALLER, type Client, type Transport } from './client.ts';

/** Why a run was stopped from outside. `lapsed`: its lease could not be renewed. */
export type StopReason = Output<'heartbeat'>[number]['why'] | 'lapsed' | 'shutdown' | 'budget';

/** An agent is told to stop at this share of its lease and killed soon after, before another may start. */
const SAFE_SHARE = 0.7;
const KILL_SHARE = 0.15;
/** The share of a lease that a worker which has slept waits for a renewal. */
const WAKING_SHARE = 0.3;
const BEATS_PER_LEASE = 10;
/** Time for stopped runs to save their work and report. */
const WIND_DOWN_MS = 20 * SECOND;

/** A worker's hold on one run. */
export class Lease {
  readonly #stopping = new AbortController();
  readonly signal = this.#stopping.signal;
  #timer: NodeJS.Timeout | undefined;
  #safeUntil = 0;

  constructor(private readonly leaseMs: number) {}

  /** How long a stopped agent has to end by itself. */
  get killGraceMs(): number {
    return this.leaseMs * KILL_SHARE;
  }

  get reason(): StopReason | undefined {
    return this.signal.reason as StopReason | undefined;
  }

  /** `sentAt` is when the request that renewed it was first sent, which is never later than the time that the ledger service notes. */
  renewed(sentAt: number): void {
    this.#safeUntil = Math.max(this.#safeUntil, sentAt + this.leaseMs * SAFE_SHARE);
  }

  /** From here on a process may be running, which must not outlast the lease. */
  enforce(): void {
    clearTimeout(this.#timer);
    const left = this.#safeUntil - performance.now();
    if (left > 0) this.#timer = setTimeout(() => this.#whenDue(), left);
    else this.stop('lapsed');
  }

  /** Throws unless the lease still holds. A worker may have been frozen, so call it just before a write that nothing else fences. */
  requireHeld(): void {
    this.enforce();
    this.signal.throwIfAborted();
  }

  stop(reason: StopReason): void {
    this.#stopping.abort(reason);
  }

  release(): void {
    clearTimeout(this.#timer);
  }

  /**
   * A timer that fires after the whole lease has passed shows that this process slept or was frozen. Haste can save
   * nothing by then, and the ledger service may have slept too, so it gets time to say whether the run goes on.
   */
  #whenDue(): void {
    const slept = performance.now() - this.#safeUntil > this.leaseMs * (1 - SAFE_SHARE);
    if (slept) this.#timer = setTimeout(() => this.enforce(), this.leaseMs * WAKING_SHARE);
    else this.enforce();
  }
}

/** Sends a worker's heartbeats, which say that it is alive and renew the leases of its runs. */
export class LeaseKeeper {
  /** Repeats a request until it is answered, or the worker has stopped. */
  readonly client: Client;
  /** Logs a lasting fault in reaching the ledger service once a minute. */
  readonly warn: (message: string) => void;
  readonly #once: Client;
  readonly #held = new Map<string, Lease>();
  readonly #tasks = new Set<Promise<unknown>>();
  readonly #over = new AbortController();
  readonly #interrupted = Promise.withResolvers<void>();
  readonly #beating: Loop;
  /** No agent starts any more, even on a claim that was already under way. */
  #ending = false;

  constructor(
    readonly transport: Transport,
    readonly worker: WorkerInfo,
    readonly log: Log,
    /** How long one request is repeated. */
    retryForMs = Infinity,
  ) {
    setMaxListeners(0, this.#over.signal);
    this.client = createClient(
      (request) => retryWhileUnavailable(() => transport(request), this.#over.signal, retryForMs),
      SERVICE_CALLER,
    );
    this.#once = createClient(transport, SERVICE_CALLER);
    this.warn = throttledWarning(log);
    const every = worker.leaseMs / BEATS_PER_LEASE;
    const beat = (): void => void this.#beat().catch((error: unknown) => this.warn(messageOf(error)));
    this.#beating = loop(
      () => every,
      beat,
      () => undefined,
    );
  }

  /** Runs `work` under the run's lease. */
  hold<T>(runId: string, work: (lease: Lease) => Promise<T>): Promise<T> {
    const lease = new Lease(this.worker.leaseMs);
    if (this.#ending) lease.stop('shutdown');
    this.#held.set(runId, lease);
    return this.track(
      work(lease).finally(() => {
        lease.release();
        this.#held.delete(runId);
      }),
    );
  }

  /** `end` waits for this task. */
  track<T>(task: Promise<T>): Promise<T> {
    const forget = (): void => void this.#tasks.delete(task);
    this.#tasks.add(task);
    task.then(forget, forget);
    return task;
  }

  get isEnding(): boolean {
    return this.#ending;
  }

  get held(): number {
    return this.#held.size;
  }

  /** Stops every run, with no attempt spent. */
  interrupt(): void {
    this.#ending = true;
    for (const lease of this.#held.values()) lease.stop('shutdown');
    this.#interrupted.resolve();
  }

  /** Lets runs finish for `graceMs`, or until `interrupt` is called, and then gives them time to report. */
  async end(graceMs: number): Promise<void> {
    this.#ending = true;
    const idle = async (): Promise<void> => {
      while (this.#tasks.size > 0) await Promise.allSettled(this.#tasks);
    };
    const interrupting = setTimeout(() => this.interrupt(), graceMs);
    await Promise.race([idle(), this.#interrupted.promise]);
    clearTimeout(interrupting);
    await withTimeout(WIND_DOWN_MS, idle()).catch(() =>
      this.log.warn('Left some runs for the ledger service to end'),
    );
    this.#over.abort();
    await this.#beating.stop();
    await withTimeout(SECOND, this.#once.heartbeat({ worker: this.worker, runIds: [], leaving: true })).catch(
      () => undefined,
    );
  }

  async #beat(): Promise<void> {
    const sentAt = performance.now();
    const leases = new Map(this.#held);
    const orders = await this.#once.heartbeat({ worker: this.worker, runIds: [...leases.keys()] });
    for (const { runId, why } of orders) leases.get(runId)?.stop(why);
    for (const lease of leases.values()) lease.renewed(sentAt);
  }
}
