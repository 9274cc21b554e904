import type { Queue } from 'bullmq';
import type { LiveAgentMap } from '../../shared/config/live-agent-map.ts';
import type { RedisConnection } from '../../shared/redis/connection.ts';
import { Queues, SESSION_QUEUE, type SessionJob, type WakeJob } from '../../shared/redis/queues.ts';
import { messageOf, RouseError } from '../../shared/support/errors.ts';
import { withTimeout, type Service } from '../../shared/support/loop.ts';
import { iso, SECOND } from '../../shared/support/time.ts';
import type { Depths, Job } from './schemas/fleet.ts';

type AnyQueue = Queue<Partial<WakeJob & SessionJob>>;

/** What the API reads from Redis. The connection waits for a Redis that is down, so each read here has a timeout. */
export class QueueReader implements Service {
  readonly #queues: Queues;
  #lastSeen: Depths = { items: [] };
  #counting: Promise<Depths> | undefined;

  constructor(
    private readonly connection: RedisConnection,
    private readonly liveMap: LiveAgentMap,
  ) {
    this.#queues = new Queues(connection);
  }

  /** By role, and then the queue of HWLAB sessions. */
  all(): Map<string, AnyQueue> {
    const roles = [...this.liveMap.current.roles.keys()];
    return new Map(roles.map((role) => [role, this.#queues.role(role) as AnyQueue])).set(
      SESSION_QUEUE,
      this.#queues.named(SESSION_QUEUE),
    );
  }

  async ping(): Promise<void> {
    await this.#promptly(() => this.connection.redis.ping());
  }

  /** Without Redis, the last counts that it gave. Callers at one time share one count. */
  depths(): Promise<Depths> {
    return (this.#counting ??= this.#promptly(() => this.#count())
      .then(
        (items) => (this.#lastSeen = { items, seenAt: iso() }),
        (error: unknown) => ({ ...this.#lastSeen, error: messageOf(error) }),
      )
      .finally(() => (this.#counting = undefined)));
  }

  async jobs(role: string, state: Job['state'], offset: number, limit: number): Promise<Job[]> {
    const queue = this.all().get(role);
    if (!queue) {
      const known = [...this.all().keys()].join(', ');
      throw new RouseError('not_found', `There is no queue '${role}'. The queues are ${known}.`);
    }
    // Every WAKE has a priority, and no session does.
    const list = state === 'waiting' && role !== SESSION_QUEUE ? 'prioritized' : state;
    const jobs = await this.#promptly(() => queue.getJobs([list], offset, offset + limit - 1, true));
    // A job may end between the reading of its id and of its data.
    return jobs.filter(Boolean).map(({ id = '', name, data, timestamp }) => ({
      id,
      name,
      state,
      data,
      addedAt: iso(timestamp),
    }));
  }

  stop(): Promise<void> {
    return this.#queues.stop();
  }

  #count(): Promise<Depths['items']> {
    return Promise.all(
      [...this.all()].map(async ([role, queue]) => {
        const counts = await queue.getJobCounts('waiting', 'prioritized', 'active');
        return {
          role,
          waiting: (counts.waiting ?? 0) + (counts.prioritized ?? 0),
          active: counts.active ?? 0,
        };
      }),
    );
  }

  async #promptly<T>(ask: () => Promise<T>): Promise<T> {
    if (!this.connection.isUp) throw new RouseError('unavailable', 'Redis is not answering.');
    return withTimeout(SECOND, ask()).catch((error: unknown) => {
      throw new RouseError('unavailable', `Redis is not answering. ${messageOf(error)}`);
    });
  }
}
