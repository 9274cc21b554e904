// Empties one receiver's outbox, in order. Each receiver has its own, so none waits for another.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Receiver } from '../../shared/config/notify-fields.ts';
import { Outboxes } from '../../shared/store/outboxes.ts';
import type { Store } from '../../shared/store/store.ts';
import { messageOf } from '../../shared/support/errors.ts';
import { FileLock } from '../../shared/support/file-lock.ts';
import { sha256 } from '../../shared/support/ids.ts';
import { throttledWarning, type Log } from '../../shared/support/log.ts';
import { loop, type Loop } from '../../shared/support/loop.ts';
import { oneLine } from '../../shared/support/text.ts';
import { HOUR, MINUTE, SECOND } from '../../shared/support/time.ts';
import { connectTo } from './connect.ts';
import { DeliveryError, type Send } from './delivery.ts';
import { notificationOf, type NotifiedEvent, type Origin } from './notification.ts';
import { Throttle } from './throttle.ts';

const POLL_MS = SECOND / 2;
const LONGEST_BACKOFF_MS = 5 * MINUTE;
/** A digest in JSON holds each of its events. One for people only counts most of them. */
const LARGEST_DIGEST = { webhook: 100, slack: 10_000, ntfy: 10_000 };

export interface OutboxContext {
  store: Store;
  stateDir: string;
  /** Asked for each message, since the dashboard's address and the map may change. */
  origin(): Origin;
  log: Log;
}

export class OutboxSender {
  readonly #outboxes: Outboxes;
  /** Held from reading a message until it is marked, so that replicas of the ledger service do not both send it. */
  readonly #lock: FileLock;
  readonly #throttle: Throttle;
  readonly #loop: Loop;
  readonly #warn: (message: string) => void;
  readonly #cutOff = new AbortController();
  #send: Send | undefined;
  #failures = 0;
  #pauseMs = POLL_MS;
  #phase: 'running' | 'flushing' | 'leaving' = 'running';

  constructor(
    readonly receiver: Receiver,
    private readonly context: OutboxContext,
  ) {
    const lockDir = join(context.stateDir, 'notify');
    mkdirSync(lockDir, { recursive: true });
    this.#lock = new FileLock(join(lockDir, `${sha256(receiver.name).slice(0, 16)}.lock`));
    this.#outboxes = new Outboxes(context.store.db);
    this.#throttle = new Throttle(LARGEST_DIGEST[receiver.format ?? 'webhook']);
    this.#warn = throttledWarning(context.log);
    this.#loop = loop(
      () => this.#pauseMs,
      () => this.#try(),
      (error) => this.#warn(messageOf(error)),
    );
  }

  /** With `flush`, it sends what is left first: for at most one timeout, or one second if the receiver is failing. */
  async stop({ flush }: { flush: boolean }): Promise<void> {
    this.#phase = flush ? 'flushing' : 'leaving';
    const failuresBefore = this.#failures;
    const limitMs = failuresBefore > 0 ? SECOND : this.receiver.timeoutSeconds * SECOND;
    const timer = setTimeout(() => this.#cutOff.abort(), limitMs);
    await this.#loop.stop();
    if (flush && this.#failures <= failuresBefore)
      await this.#try().catch((error: unknown) => this.#warn(messageOf(error)));
    clearTimeout(timer);
    this.#lock.close();
  }

  async #try(): Promise<void> {
    if (!this.#lock.tryTake()) return;
    try {
      await this.#sendWaiting();
      [this.#failures, this.#pauseMs] = [0, POLL_MS];
    } catch (error) {
      const backoffMs = Math.min(SECOND * 2 ** this.#failures++, LONGEST_BACKOFF_MS);
      const askedMs = error instanceof DeliveryError ? Math.min(error.waitMs ?? 0, HOUR) : 0;
      this.#pauseMs = Math.max(backoffMs, askedMs);
      const problem = oneLine(this.context.origin().mask(messageOf(error)), 300);
      this.#warn(`Cannot notify ${this.receiver.name}, and will try again. ${problem}`);
      this.#outboxes.setProblem(this.receiver.name, problem);
    } finally {
      this.#lock.release();
    }
  }

  async #sendWaiting(): Promise<void> {
    const { name } = this.receiver;
    const titleOf = (beadId: string): string => this.context.store.view.bead(beadId)?.title ?? '';
    if (!this.#send) {
      this.#send = await connectTo(this.receiver);
      // A problem with the settings, such as a missing variable, is over. One with a message is over once that is sent.
      if (this.#outboxes.message(name).length === 0) this.#outboxes.setProblem(name);
    }
    while (this.#phase !== 'leaving' && !this.#cutOff.signal.aborted) {
      const [first, ...rest] = this.#nextMessage();
      if (!first) return;
      await this.#send(notificationOf([first, ...rest], titleOf, this.context.origin()), this.#cutOff.signal);
      this.#outboxes.markDelivered(name);
    }
  }

  /** A message that may have arrived is sent again as it was, so that the receiver knows it by its id. */
  #nextMessage(): NotifiedEvent[] {
    const { name } = this.receiver;
    if (this.#outboxes.message(name).length === 0) {
      const waiting = this.#outboxes.count(name, this.#throttle.largestDigest);
      const size = this.#throttle.take(waiting, this.#phase === 'flushing');
      if (size > 0) this.#outboxes.startMessage(name, size);
      if (waiting === 0) this.#outboxes.skipUnwanted(name);
    }
    return this.#outboxes.message(name) as NotifiedEvent[];
  }
}
