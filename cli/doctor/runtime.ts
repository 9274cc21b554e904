import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadSettings } from '../../shared/config/settings.ts';
import { RedisConnection } from '../../shared/redis/connection.ts';
import { createLog } from '../../shared/support/log.ts';
import { ServiceStack } from '../../shared/support/loop.ts';
import { requireRedisServer, startPrivateRedis } from '../launch/private-redis.ts';

export async function redis(): Promise<string> {
  const { redisUrl, project } = loadSettings();
  if (redisUrl)
    return RedisConnection.probe(redisUrl, project).then(
      () => 'REDIS_URL answers, and allows what Rouse needs',
    );
  const stack = new ServiceStack();
  try {
    const dir = mkdtempSync(join(tmpdir(), 'rouse-'));
    stack.defer(() => rmSync(dir, { recursive: true, force: true }));
    await RedisConnection.probe(stack.add(await startPrivateRedis(dir, createLog('silent'))).url);
    return `Rouse starts a private ${requireRedisServer()}`;
  } finally {
    await stack.stop();
  }
}
