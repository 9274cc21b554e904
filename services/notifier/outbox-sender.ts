// Empties one receiver's outbox, in order. Each receiver has its own, so none waits for another.
//
// A receiver that refuses a message may be broken, or may only be unable to take that message. To tell which, a later
// event is sent ahead of its turn. Only once that is taken is an event before it, if refused again, given up.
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
import { DeliveryError, Refusal, type Send } from './delivery.ts';
import { notificationOf, type Notification, type NotifiedEvent, type Origin } from './notification.ts';
import { Throttle } from './throttle.ts';

const POLL_MS = SECOND / 2;
const LONGEST_BACKOFF_MS = 5 * MINUTE;
/** A digest in JSON holds each of its events. One for people only counts most of them. */
const LARGEST_DIGEST = { webhook: 100, slack: 10_000, ntfy: 10_000 };

/** Until its event is this old, a refused message is only tried again, which keeps the order through a short fault. */
const KEEP_ORDER_MS = MINUTE;
const MOST_AHEAD_PER_TRY = 10;

type Message = [NotifiedEvent, ...NotifiedEvent[]];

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
  /** The `seq` of the last event that was sent ahead of its turn, and whether it was taken in this try. */
  #ahead = { seq: 0, isTaken: false };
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
      // That the receiver took an event in this try says nothing of how it will be at the next.
      this.#ahead.isTaken = false;
      const backoffMs = Math.min(SECOND * 2 ** this.#failures++, LONGEST_BACKOFF_MS);
      const askedMs = error instanceof DeliveryError ? Math.min(error.waitMs ?? 0, HOUR) : 0;
      this.#pauseMs = Math.max(backoffMs, askedMs);
      const problem = this.#wordsOf(error);
      this.#warn(`Cannot notify ${this.receiver.name}, and will try again. ${problem}`);
      this.#outboxes.setProblem(this.receiver.name, problem);
    } finally {
      this.#lock.release();
    }
  }

  #wordsOf(error: unknown): string {
    return oneLine(this.context.origin().mask(messageOf(error)), 300);
  }

  get #maySend(): boolean {
    return this.#phase !== 'leaving' && !this.#cutOff.signal.aborted;
  }

  async #sendWaiting(): Promise<void> {
    const { name } = this.receiver;
    if (!this.#send) {
      this.#send = await connectTo(this.receiver);
      // A problem with the settings, such as a missing variable, is over. One with a message is over once that is sent.
      if (this.#outboxes.message(name).length === 0) this.#outboxes.setProblem(name);
    }
    while (this.#maySend) {
      const [first, ...rest] = this.#nextMessage();
      if (!first) return;
      await this.#deliver([first, ...rest]);
    }
  }

  /** Returns once the outbox has come a step further. It throws if the receiver must be left alone for a while. */
  async #deliver(message: Message): Promise<void> {
    const [{ name }, [{ seq }]] = [this.receiver, message];
    const takenSeq = this.#ahead.isTaken && message.length === 1 ? this.#ahead.seq : 0;
    const refusal = seq === takenSeq ? undefined : await this.#offer(message);
    if (refusal && seq > takenSeq) return this.#getPast(message, refusal);
    if (refusal) {
      const { summary } = this.#notificationOf(message);
      this.context.log.warn(`Gave up telling ${name} that ${summary} (${this.#wordsOf(refusal)})`);
    }
    this.#outboxes.markDelivered(name);
    this.#failures = 0;
    if (seq >= takenSeq) this.#ahead = { seq: 0, isTaken: false };
  }

  /** Halves a refused digest, or finds a later event that the receiver takes. Failing that, it throws the refusal. */
  async #getPast(message: Message, refusal: Refusal): Promise<void> {
    const [{ name }, [{ seq, at }]] = [this.receiver, message];
    const hasFailedBefore = this.#outboxes.problems().some(({ receiver }) => receiver === name);
    if (!hasFailedBefore || Date.now() - Date.parse(at) < KEEP_ORDER_MS) throw refusal;
    if (message.length > 1) return this.#outboxes.startMessage(name, Math.floor(message.length / 2));
    // Each try goes on where the last one ended, so that a broken receiver is not sent its whole backlog every time.
    const later = this.#outboxes.waitingAfter(name, Math.max(seq, this.#ahead.seq), MOST_AHEAD_PER_TRY);
    for (const event of later as NotifiedEvent[]) {
      if (!this.#maySend) break;
      this.#ahead = { seq: event.seq, isTaken: !(await this.#offer([event])) };
      if (this.#ahead.isTaken) return;
    }
    if (later.length < MOST_AHEAD_PER_TRY) this.#ahead = { seq: 0, isTaken: false };
    throw refusal;
  }

  /** Returns the refusal, if there is one. Any other failure is thrown. */
  async #offer(message: Message): Promise<Refusal | undefined> {
    try {
      await (this.#send as Send)(this.#notificationOf(message), this.#cutOff.signal);
      return undefined;
    } catch (error) {
      if (error instanceof Refusal) return error;
      throw error;
    }
  }

  #notificationOf(message: Message): Notification {
    const titleOf = (beadId: string): string => this.context.store.view.bead(beadId)?.title ?? '';
    return notificationOf(message, titleOf, this.context.origin());
  }

  /** A message that may have arrived is sent again as it was, so that the receiver knows it by its id. */
  #nextMessage(): NotifiedEvent[] {
    const { name } = this.receiver;
    if (this.#outboxes.message(name).length === 0) {
      const waiting = this.#outboxes.count(name, this.#throttle.largestDigest);
      // Up to an event that was taken ahead of its turn, each is judged alone.
      const size = this.#ahead.isTaken
        ? Math.min(waiting, 1)
        : this.#throttle.take(waiting, this.#phase === 'flushing');
      if (size > 0) this.#outboxes.startMessage(name, size);
      if (waiting === 0) this.#outboxes.skipUnwanted(name);
    }
    return this.#outboxes.message(name) as NotifiedEvent[];
  }
}
