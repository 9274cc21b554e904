import { Queue, WaitingError, Worker, type Job } from 'bullmq';
import { throttledWarning, type Log } from '../support/log.ts';
import { withTimeout, type Service } from '../support/loop.ts';
import { SECOND } from '../support/time.ts';
import type { RedisConnection } from './connection.ts';

/** A job is only a hint that a bead may be ready. The claim decides, so a lost or repeated job does no harm. */
export interface WakeJob {
  label: string;
  beadId: string;
}

export interface SessionJob {
  runId: string;
}

/** The queue of HWLAB sessions. No role's queue can have this name, since `queueOf` encodes `@`. */
export const SESSION_QUEUE = '@sessions';

/** The name of a role's queue. It is encoded because BullMQ refuses `:` in names. */
export function queueOf(role: string): string {
  return encodeURIComponent(role);
}

export function landingQueueOf(role: string): string {
  return `@landing-${queueOf(role)}`;
}

/** The project's queues, each opened when it is first needed. */
export class Queues implements Service {
  readonly #open = new Map<string, Queue>();

  constructor(private readonly connection: RedisConnection) {}

  named<Data>(name: string): Queue<Data> {
    const open = (): Queue =>
      new Queue(name, {
        connection: this.connection.redis,
        prefix: this.connection.prefix,
        defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
        streams: { events: { maxLen: 100 } },
      });
    // RedisConnection logs a lost connection once for all queues.
    return this.#open.getOrInsertComputed(name, () => open().on('error', () => undefined)) as Queue<Data>;
  }

  role(role: string): Queue<WakeJob> {
    return this.named<WakeJob>(queueOf(role));
  }

  async addSessions(runIds: readonly string[]): Promise<void> {
    if (runIds.length === 0) return;
    await this.named<SessionJob>(SESSION_QUEUE).addBulk(
      runIds.map((runId) => ({ name: 'SESSION', data: { runId }, opts: { jobId: runId } })),
    );
  }

  async stop(): Promise<void> {
    await Promise.allSettled([...this.#open.values()].map((queue) => withTimeout(SECOND, queue.close())));
  }
}

export interface Consumer extends Service {
  setSlots(slots: number): void;
  /** Stops taking jobs, and lets those that have started finish. */
  retire(): void;
}

/** Hands jobs to `take`, as many at once as there are slots. */
export function consume<Data>(
  connection: RedisConnection,
  queue: string,
  { slots, leaseMs, log }: { slots: number; leaseMs: number; log: Log },
  take: (data: Data) => Promise<void>,
): Consumer {
  let closing: Promise<void> | undefined;
  const handle = async (job: Job<Data>, token?: string): Promise<void> => {
    if (!closing) return take(job.data);
    // BullMQ had fetched this job before the consumer retired, so it is put back for another worker.
    await job.moveToWait(token);
    throw new WaitingError();
  };
  const worker = new Worker<Data>(queue, handle, {
    connection: connection.redis,
    prefix: connection.prefix,
    concurrency: slots,
    // With these times, a dead worker's jobs are back in the queue before the leases of its runs expire.
    lockDuration: leaseMs / 2,
    stalledInterval: leaseMs / 4,
    maxStalledCount: Number.MAX_SAFE_INTEGER,
    runRetryDelay: SECOND / 2,
  });
  const warn = throttledWarning(log);
  // RedisConnection logs a lost connection. A refusal, as by an ACL, would otherwise stop the queue in silence.
  worker.on('error', (error) => {
    const message = `Queue ${queue}: ${error.message}`;
    if (error.name === 'ReplyError') warn(message);
    else log.debug(message);
  });
  worker.on('failed', (_, error) => log.warn(error.message));
  const retire = (): void => void (closing ??= worker.close().catch(() => undefined));
  return {
    setSlots: (count) => void (worker.concurrency = count),
    retire,
    async stop() {
      retire();
      await withTimeout(2 * SECOND, closing ?? Promise.resolve()).catch(() => undefined);
    },
  };
}
