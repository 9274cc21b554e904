import { WATCHER_BEAT_MS } from '../../shared/domain/limits.ts';
import type { Candidate } from '../../shared/domain/schemas/fleet.ts';
import type { Output } from '../../shared/protocol/catalog.ts';
import { createClient, SERVICE_CALLER } from '../../shared/protocol/client.ts';
import { CHANGED } from '../../shared/redis/connection.ts';
import { runAsLeader } from '../../shared/redis/leader.ts';
import { Queues } from '../../shared/redis/queues.ts';
import type { ServiceContext } from '../../shared/service-context.ts';
import { messageOf } from '../../shared/support/errors.ts';
import { serviceId } from '../../shared/support/identity.ts';
import { throttledWarning } from '../../shared/support/log.ts';
import { loop, ServiceStack, withTimeout, type Service } from '../../shared/support/loop.ts';
import { SECOND } from '../../shared/support/time.ts';
import { WakePoster } from './wake-poster.ts';

/** A repair takes at most this share of the time, however many beads are ready. */
const REPAIR_SHARE = 1 / 50;

async function watch(
  { connection, transport, liveMap, settings, log }: ServiceContext,
  poster: WakePoster,
  queues: Queues,
): Promise<Service> {
  const client = createClient(transport, SERVICE_CALLER);
  const warn = throttledWarning(log);
  let last: Output<'feed'> | undefined;
  let repairAt = 0;

  let readMs = 0;
  async function* pages(): AsyncGenerator<Candidate[]> {
    let after: Candidate | undefined;
    do {
      const started = performance.now();
      const page = await client.startable({ after });
      readMs += performance.now() - started;
      yield page.candidates;
      after = page.last;
    } while (after);
  }

  const repair = async (): Promise<void> => {
    const agentMap = liveMap.current;
    [repairAt, readMs] = [Infinity, 0];
    // Whatever changes between the pages comes after this, and is followed next.
    const feed = await client.feed({});
    for (const role of agentMap.roles.keys()) {
      const queue = queues.role(role);
      const paused = feed.paused.includes(role);
      if (paused !== (await queue.isPaused())) await (paused ? queue.pause() : queue.resume());
    }
    await poster.hintLanding(feed.landing);
    await queues.addSessions(await client.waitingSessions({}));
    // Safeguard: repair
    await poster.repair(agentMap, feed.gates, pages());
    repairAt = Math.min(repairAt, performance.now() + Math.max(settings.leaseMs / 2, readMs / REPAIR_SHARE));
    last = feed;
  };

  const follow = async (): Promise<void> => {
    const before = last;
    // Whatever goes wrong from here on, the next step repairs.
    last = undefined;
    if (!before || performance.now() >= repairAt) return repair();
    const { changes, ...feed } = await client.feed({ after: before.seq });
    if (
      !changes ||
      feed.source !== before.source ||
      feed.seq < before.seq ||
      String(feed.paused) !== String(before.paused) ||
      JSON.stringify(feed.gates) !== JSON.stringify(before.gates)
    )
      return repair();
    await poster.hintLanding(feed.landing);
    await poster.update(liveMap.current, changes);
    last = feed;
  };

  const watching = loop(
    () => (last ? Math.max(0, repairAt - performance.now()) : SECOND),
    follow,
    (error) => warn(`Cannot bring the queues up to date: ${messageOf(error)}`),
  );
  const repairNow = (): void => {
    repairAt = 0;
    watching.wake();
  };
  const stack = new ServiceStack();
  const beating = loop(
    () => WATCHER_BEAT_MS,
    () => client.watcherHeartbeat({}),
    // The loop above warns of a ledger service that does not answer.
    () => undefined,
  );
  stack.defer(() =>
    withTimeout(SECOND, Promise.all([watching.stop(), beating.stop()])).catch(() => undefined),
  );
  stack.add(
    await connection.subscribe<{ repair: boolean }>(CHANGED, (change) =>
      change.repair ? repairNow() : watching.wake(),
    ),
  );
  liveMap.on('change', repairNow);
  connection.redis.on('ready', repairNow);
  stack.defer(() => [liveMap.off('change', repairNow), connection.redis.off('ready', repairNow)]);
  watching.wake();
  return stack;
}

/** Turns the beads that may start into WAKE jobs. Losing Redis loses the lease too, and each new lease begins with a repair. */
export function startWatcher(context: ServiceContext): Service {
  const { connection, settings, log } = context;
  const stack = new ServiceStack();
  const queues = stack.add(new Queues(connection));
  const poster = new WakePoster(queues, log);
  stack.add(
    runAsLeader(connection, {
      name: 'watcher',
      holder: serviceId('watcher'),
      ttlMs: settings.leaseMs / 4,
      log,
      start: () => watch(context, poster, queues),
    }),
  );
  return stack;
}
