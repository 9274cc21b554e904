import { writeFileSync } from 'node:fs';
import type { RedisConnection } from '../../shared/redis/connection.ts';
import { messageOf } from '../../shared/support/errors.ts';
import { throttledWarning, type Log } from '../../shared/support/log.ts';
import { loop, type Service } from '../../shared/support/loop.ts';
import { SECOND } from '../../shared/support/time.ts';

/** Touches a file while the service runs and reaches Redis, so that a health check need not start Node. */
export function showHealth(file: string, connection: RedisConnection, log: Log): Service {
  const warn = throttledWarning(log);
  const touch = (): void => {
    if (connection.isUp) writeFileSync(file, `${process.pid}\n`);
  };
  return loop(
    () => 4 * SECOND,
    touch,
    (error) => warn(messageOf(error)),
  );
}
