import { Redis } from 'ioredis';
import { messageOf, RouseError } from '../support/errors.ts';
import { newId } from '../support/ids.ts';
import type { Log } from '../support/log.ts';
import { withTimeout, type Service } from '../support/loop.ts';
import { withoutCredentials } from '../support/text.ts';
import { MINUTE, SECOND } from '../support/time.ts';
import { whyUnusable } from './requirements.ts';

/** The channel on which the ledger service says that what may run has changed. */
export const CHANGED = 'changed';

/**
 * Redis drops a subscriber that falls 32 MB behind. So a message longer than this is stored in a key, and only
 * the key's name is published, after the prefix `PARCEL`.
 */
const LARGEST_INLINE = 256 * 1024;
const PARCEL = 'parcel:';

type Listener = (message: unknown) => void;

/** Redis under one project's key prefix: a connection for commands, and one for messages. */
export class RedisConnection implements Service {
  readonly prefix: string;
  /** When Redis was last reached again after a gap, on the monotonic clock. */
  connectedAt = performance.now();
  readonly #listeners = new Map<string, Set<Listener>>();

  private constructor(
    readonly redis: Redis,
    private readonly subscriber: Redis,
    readonly project: string,
  ) {
    this.prefix = `rouse:${project}`;
    subscriber.on(
      'message',
      (channel: string, text: string) => void this.#deliver(channel, text).catch(() => undefined),
    );
  }

  /** Fails if Redis cannot be reached or used now. If the connection is lost later, it reconnects for as long as that takes. */
  static async connect(url: string, project: string, log?: Log): Promise<RedisConnection> {
    const open = async (): Promise<Redis> => {
      const redis = new Redis(url, {
        lazyConnect: true,
        maxRetriesPerRequest: null,
        connectTimeout: 5 * SECOND,
        socketTimeout: 30 * SECOND,
        disconnectTimeout: 0,
        retryStrategy: (tries) => Math.min(50 * tries, 500),
      });
      let cause: unknown;
      redis.on('error', (error) => (cause ??= error));
      try {
        await redis.connect();
        // BullMQ copies these options for a worker's own connection, and gives a lazy one up for good if its first try fails.
        redis.options.lazyConnect = false;
        return redis;
      } catch (error) {
        redis.disconnect();
        const why = messageOf(cause ?? error) || String((cause as NodeJS.ErrnoException).code);
        throw new RouseError(
          'unavailable',
          `Cannot reach Redis at ${withoutCredentials(url)} (REDIS_URL): ${why}.`,
        );
      }
    };
    const redis = await open();
    const subscriber = await open().catch((error: unknown) => {
      redis.disconnect();
      throw error;
    });
    const connection = new RedisConnection(redis, subscriber, project);
    const why = await withTimeout(10 * SECOND, whyUnusable(redis, subscriber, connection.prefix)).catch(
      () => 'it has stopped answering',
    );
    if (why) {
      await connection.stop();
      throw new RouseError('unavailable', `Cannot use the Redis at ${withoutCredentials(url)}: ${why}.`);
    }
    connection.#follow(log);
    return connection;
  }

  /** Connects and disconnects, so that a caller learns that Redis is down before it has changed anything. */
  static async probe(url: string, project = 'probe'): Promise<void> {
    await (await RedisConnection.connect(url, project)).stop();
  }

  get isUp(): boolean {
    return this.redis.status === 'ready' && this.subscriber.status === 'ready';
  }

  /** Returns how many subscribers got the message. One that is not connected now never gets it. */
  async publish(channel: string, message: unknown): Promise<number> {
    if (!this.isUp) return 0;
    let text = JSON.stringify(message);
    if (text.length > LARGEST_INLINE) {
      const key = `${this.prefix}:${newId('parcel')}`;
      await this.redis.set(key, text, 'PX', MINUTE);
      text = PARCEL + key;
    }
    return this.redis.publish(`${this.prefix}:${channel}`, text);
  }

  async subscribe<T>(channel: string, listener: (message: T) => void): Promise<Service> {
    const name = `${this.prefix}:${channel}`;
    const listeners = this.#listeners.getOrInsert(name, new Set()).add(listener as Listener);
    await this.subscriber.subscribe(name);
    return {
      stop: async () => {
        listeners.delete(listener as Listener);
        if (listeners.size === 0) this.subscriber.unsubscribe(name).catch(() => undefined);
      },
    };
  }

  async stop(): Promise<void> {
    this.redis.removeAllListeners('reconnecting').disconnect();
    this.subscriber.disconnect();
  }

  async #deliver(channel: string, text: string): Promise<void> {
    const json = text.startsWith(PARCEL) ? await this.#takeParcel(text.slice(PARCEL.length)) : text;
    if (json === null) return;
    const message: unknown = JSON.parse(json);
    for (const listener of this.#listeners.get(channel) ?? []) listener(message);
  }

  /** Redis 6.0 has no GETDEL. */
  async #takeParcel(key: string): Promise<string | null> {
    return (await Promise.all([this.redis.get(key), this.redis.del(key)]))[0];
  }

  #follow(log?: Log): void {
    let lost = false;
    this.redis.setMaxListeners(0);
    this.redis.on('reconnecting', () => {
      if (!lost) log?.warn('Lost Redis. Trying again until it is back');
      lost = true;
    });
    this.redis.on('ready', () => {
      log?.info('Redis is back');
      lost = false;
      this.connectedAt = performance.now();
    });
  }
}
