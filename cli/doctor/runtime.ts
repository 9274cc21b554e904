import { loadSettings } from '../../shared/config/settings.ts';
import { RedisConnection } from '../../shared/redis/connection.ts';
import { createLog } from '../../shared/support/log.ts';
import { requireRedisServer, startPrivateRedis } from '../launch/private-redis.ts';
import { inScratchFolder } from '../scratch-folder.ts';

export async function redis(): Promise<string> {
  const { redisUrl, project } = loadSettings();
  if (redisUrl)
    return RedisConnection.probe(redisUrl, project).then(
      () => 'REDIS_URL answers, and allows what Rouse needs',
    );
  await inScratchFolder(async (dir) => {
    const server = await startPrivateRedis(dir, createLog('silent'));
    await RedisConnection.probe(server.url).finally(() => server.stop());
  });
  return `Rouse starts a private ${requireRedisServer()}`;
}
