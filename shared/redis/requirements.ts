// A Redis that answers may still be unable to serve Rouse, and its queues would then only stand still.
import type { Redis } from 'ioredis';
import { messageOf } from '../support/errors.ts';
import { newId } from '../support/ids.ts';
import { isVersionAtLeast } from '../support/text.ts';

/** The first with `LPOS`, which BullMQ's scripts use. */
const OLDEST_REDIS = '6.0.6';
const WRITE = `redis.call('SET', KEYS[1], '') return redis.call('DEL', KEYS[1])`;

function whyNotThisServer(info: string): string | undefined {
  const field = (name: string): string | undefined => new RegExp(`^${name}:(\\S+)`, 'm').exec(info)?.[1];
  const version = field('redis_version');
  if (version && !isVersionAtLeast(version, OLDEST_REDIS))
    return `it is version ${version}, and Rouse needs ${OLDEST_REDIS} or later`;
  if (field('cluster_enabled') === '1') return 'it is a Redis Cluster, and Rouse needs a single server';
  return undefined;
}

/** Tries each kind of thing that Rouse does under `prefix`. Undefined if all work. */
export async function whyUnusable(
  redis: Redis,
  subscriber: Redis,
  prefix: string,
): Promise<string | undefined> {
  const name = `${prefix}:${newId('probe')}`;
  const trials: Record<string, () => Promise<unknown>> = {
    'write a key from a script': () => redis.eval(WRITE, 1, name),
    'publish to a channel': () => redis.publish(name, ''),
    'subscribe to a channel': () => subscriber.subscribe(name).then(() => subscriber.unsubscribe(name)),
  };
  let doing = 'read INFO';
  try {
    const unfit = whyNotThisServer(await redis.info());
    if (unfit) return unfit;
    for (const [what, trial] of Object.entries(trials)) {
      doing = what;
      await trial();
    }
    return undefined;
  } catch (error) {
    const said = messageOf(error);
    const advice = said.includes('NOPERM')
      ? '. Its user needs the ACL ~rouse:* &rouse:* +@all -@dangerous +info'
      : '';
    return `it does not let Rouse ${doing} (${said})${advice}`;
  }
}
