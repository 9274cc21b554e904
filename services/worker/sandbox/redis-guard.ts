// Whoever reaches Rouse's Redis can speak as any worker or person, so a sandbox that reaches it confines nothing.
import { withoutCredentials } from '../../../shared/support/text.ts';
import { SECOND } from '../../../shared/support/time.ts';
import { SandboxError } from './error.ts';

const guarded = new Set<string>();

/** Asks the server itself, since one that has no password also takes a client that gives one. */
async function needsNoPassword(url: URL): Promise<boolean> {
  const { Redis } = await import('ioredis');
  const redis = new Redis(`${url.protocol}//${url.host}`, {
    lazyConnect: true,
    enableReadyCheck: false,
    retryStrategy: () => null,
    connectTimeout: 2 * SECOND,
    commandTimeout: 2 * SECOND,
  }).on('error', () => undefined);
  try {
    await redis.connect();
    await redis.ping();
    return true;
  } catch (error) {
    if (/^NO(?:AUTH|PERM)/.test((error as Error).message)) guarded.add(url.href);
    // Of a server that is down, only its URL tells anything.
    return !guarded.has(url.href) && !url.password;
  } finally {
    redis.disconnect();
  }
}

async function isListed({ hostname, port }: URL, hosts: string[]): Promise<boolean> {
  const { matchesDomainPatternWithPort: matches } =
    await import('@anthropic-ai/sandbox-runtime/dist/sandbox/domain-pattern.js');
  const number = Number(port || 6379);
  // A host may have several names, so any entry for the port counts.
  return hosts.some((entry) => entry.endsWith(`:${number}`) || matches(hostname, number, entry));
}

/** Throws if a program that may reach `hosts`, or else any host, could use the Redis at `redisUrl`. */
export async function requireGuardedRedis(redisUrl: string | undefined, hosts?: string[]): Promise<void> {
  if (!redisUrl || redisUrl.startsWith('/')) return;
  const url = new URL(redisUrl);
  if (guarded.has(url.href) || (hosts && !(await isListed(url, hosts))) || !(await needsNoPassword(url)))
    return;
  throw new SandboxError(
    `Confined agents could reach Redis at ${withoutCredentials(redisUrl)}, which asks for no password`,
    'Give it one (requirepass, and redis://:PASSWORD@HOST in REDIS_URL), or use its Unix socket',
  );
}
