import type { Redis } from 'ioredis';
import { Mutex, type LockOptions } from 'redis-semaphore';
import { messageOf } from '../support/errors.ts';
import type { Log } from '../support/log.ts';
import { loop, withTimeout, type Service } from '../support/loop.ts';
import type { RedisConnection } from './connection.ts';

export interface LeaderOptions {
  name: string;
  /** The id of this replica. */
  holder: string;
  ttlMs: number;
  log: Log;
  /** `isCurrent` turns false as soon as the lease may have lapsed, as it does for a frozen process. */
  start(isCurrent: () => boolean): Promise<Service>;
}

/** The library puts `mutex:` before a key, which an ACL that allows only Rouse's own keys refuses. */
class ExactKeyMutex extends Mutex {
  constructor(redis: Redis, key: string, options: LockOptions) {
    super(redis, key, options);
    this._key = key;
  }
}

/**
 * Runs a service on the one replica that holds a lease in Redis. A frozen holder can wake up and act after its
 * lease has gone to another, so anything that must be exclusive needs a lock of its own.
 */
export function runAsLeader(
  connection: RedisConnection,
  { name, holder, ttlMs, log, ...service }: LeaderOptions,
): Service {
  const key = `${connection.prefix}:lease:${name}`;
  const mutex = (held: boolean): Mutex =>
    new ExactKeyMutex(connection.redis, key, {
      identifier: holder,
      lockTimeout: ttlMs,
      acquireAttemptsLimit: 1,
      retryInterval: 0,
      refreshInterval: 0,
      ...(held && { acquiredExternally: true }),
    });
  let active: Service | undefined;
  let renewedAt = -Infinity;
  const stepDown = async (): Promise<void> => {
    await active?.stop();
    active = undefined;
  };
  // Redis expires keys by the time of day, so a dead holder's lease grows by as much as that clock is set back.
  const capLease = async (): Promise<void> => {
    if ((await connection.redis.pttl(key)) > ttlMs) await connection.redis.pexpire(key, ttlMs);
  };

  const holding = loop(
    () => ttlMs / 5,
    async () => {
      if (!connection.isUp) return;
      const asked = performance.now();
      if (!(await withTimeout(ttlMs, mutex(true).tryAcquire()))) {
        if (active) log.warn(`Lost the lease on the ${name}`);
        await stepDown();
        if (!(await withTimeout(ttlMs, mutex(false).tryAcquire()))) return withTimeout(ttlMs, capLease());
      }
      renewedAt = asked;
      active ??= await service.start(() => performance.now() - renewedAt < ttlMs);
    },
    (error) => log.warn(`Could not renew the lease on the ${name}: ${messageOf(error)}`),
  );
  return {
    async stop() {
      await holding.stop();
      await stepDown();
      if (connection.isUp) await withTimeout(ttlMs, mutex(true).release()).catch(() => undefined);
    },
  };
}
