import { loadSettings } from '../../shared/config/settings.ts';
import { RedisConnection } from '../../shared/redis/connection.ts';
import { isVersionAtLeast } from '../../shared/support/text.ts';
import { requireRedisServer } from '../launch/private-redis.ts';

const OLDEST_NODE = '20.20.0';

export function node(): string {
  const { node: version } = process.versions;
  if (isVersionAtLeast(version, OLDEST_NODE)) return version;
  throw new Error(`${version} is too old. Rouse needs ${OLDEST_NODE} or later.`);
}

export async function redis(): Promise<string> {
  const { redisUrl } = loadSettings();
  if (!redisUrl) return `Rouse starts a private ${requireRedisServer()}`;
  await RedisConnection.probe(redisUrl);
  return 'REDIS_URL answers';
}
