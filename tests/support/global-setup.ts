import { spawnSync } from 'node:child_process';
import type { TestProject } from 'vitest/node';
import { startBdFixture, type BdFixture, type BdSite } from './bd-fixture.ts';
import { Unavailable } from './conda-forge.ts';
import { startRedis } from './redis-server.ts';

declare module 'vitest' {
  interface ProvidedContext {
    redisUrl: string;
    bdSite: BdSite | null;
  }
}

// Tests hand their environment to child processes, which must not find a developer's real fleet.
const REAL_SETTINGS = /^(BEADS_.*|BD_ACTOR|REDIS_URL|ROUSE_(STATE_DIR|AGENT_MAP|HOST|PORT|TOKEN|PROJECT))$/;

async function startSharedRedis(): Promise<{ url: string; stop(): Promise<unknown> }> {
  if (spawnSync('docker', ['info'], { stdio: 'ignore', timeout: 5000 }).status !== 0) return startRedis();
  try {
    const { RedisContainer } = await import('@testcontainers/redis');
    const container = await new RedisContainer('redis:8').start();
    return { url: container.getConnectionUrl(), stop: () => container.stop() };
  } catch (error) {
    console.warn(`Docker could not start Redis, so a private redis-server is used: ${error}`);
    return startRedis();
  }
}

async function startBdIfAvailable(): Promise<BdFixture | undefined> {
  try {
    return await startBdFixture();
  } catch (error) {
    if (!(error instanceof Unavailable)) throw error;
    const rule = '!'.repeat(80);
    console.warn(`\n${rule}\nEVERY TEST THAT NEEDS bd IS SKIPPED.\n${error.message}\n${rule}\n`);
    return undefined;
  }
}

export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  for (const name of Object.keys(process.env)) if (REAL_SETTINGS.test(name)) delete process.env[name];
  const [redis, bd] = await Promise.all([startSharedRedis(), startBdIfAvailable()]);
  project.provide('redisUrl', redis.url);
  project.provide('bdSite', bd?.site ?? null);
  return async () => {
    await Promise.all([redis.stop(), bd?.stop()]);
  };
}
