import { writeFileSync } from 'node:fs';
import type { Hub } from '../../shared/redis/connection.ts';
import { messageOf } from '../../shared/support/errors.ts';
import { complainer, type Log } from '../../shared/support/log.ts';
import { loop, type Service } from '../../shared/support/loop.ts';
import { SECOND } from '../../shared/support/time.ts';

/** Touches a file while the service runs and reaches Redis, so that a health check need not start Node. */
export function showHealth(file: string, hub: Hub, log: Log): Service {
  const complain = complainer(log);
  const touch = (): void => {
    if (hub.isUp) writeFileSync(file, `${process.pid}\n`);
  };
  return loop(
    () => 4 * SECOND,
    touch,
    (error) => complain(messageOf(error)),
  );
}
