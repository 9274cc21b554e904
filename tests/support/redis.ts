import { inject } from 'vitest';

export { startRedis, type PrivateRedis } from './redis-server.ts';

/** The Redis that all test files share: use a project name of your own, and never flush it. */
export function redisUrl(): string {
  return inject('redisUrl');
}
