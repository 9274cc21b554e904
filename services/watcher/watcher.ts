import { FLEET_ACTOR } from '../../shared/domain/claim.ts';
import { deskOver } from '../../shared/protocol/client.ts';
import { CHANGED } from '../../shared/redis/connection.ts';
import { lead } from '../../shared/redis/leader.ts';
import { Queues } from '../../shared/redis/queues.ts';
import type { ServiceContext } from '../../shared/service-context.ts';
import type { Candidate } from '../../shared/store/startable.ts';
import { messageOf } from '../../shared/support/errors.ts';
import { serviceId } from '../../shared/support/identity.ts';
import { complainer } from '../../shared/support/log.ts';
import { loop, Stack, within, type Service } from '../../shared/support/loop.ts';
import { SECOND } from '../../shared/support/time.ts';
import type { Feed } from '../ledger/operations/work.ts';
import { WakeBoard } from './wake-poster.ts';

/** A repair takes at most this share of the time, however many beads are ready. */
const REPAIR_SHARE = 1 / 50;

async function watch(
  { hub, line, roster, settings, log }: ServiceContext,
  board: WakeBoard,
  queues: Queues,
): Promise<Service> {
  const desk = deskOver(line, { actor: FLEET_ACTOR });
  const complain = complainer(log);
  let last: Feed | undefined;
  let repairAt = 0;

  let readMs = 0;
  async function* pages(): AsyncGenerator<Candidate[]> {
    let after: Candidate | undefined;
    do {
      const started = performance.now();
      const page = await desk.startable({ after });
      readMs += performance.now() - started;
      yield page.candidates;
      after = page.last;
    } while (after);
  }

  const repair = async (): Promise<void> => {
    const { team } = roster;
    [repairAt, readMs] = [Infinity, 0];
    // Whatever changes between the pages comes after this, and is followed next.
    const feed = await desk.feed({});
    for (const role of team.roles.keys()) {
      const queue = queues.role(role);
      const paused = feed.paused.includes(role);
      if (paused !== (await queue.isPaused())) await (paused ? queue.pause() : queue.resume());
    }
    await queues.addSessions(await desk.waitingSessions({}));
    await board.repair(team, pages());
    repairAt = Math.min(repairAt, performance.now() + Math.max(settings.leaseMs / 2, readMs / REPAIR_SHARE));
    last = feed;
  };

  const follow = async (): Promise<void> => {
    const before = last;
    // Whatever goes wrong from here on, the next step repairs.
    last = undefined;
    if (!before || performance.now() >= repairAt) return repair();
    const { changes, ...feed } = await desk.feed({ after: before.seq });
    if (
      !changes ||
      feed.source !== before.source ||
      feed.seq < before.seq ||
      String(feed.paused) !== String(before.paused)
    )
      return repair();
    await board.update(roster.team, changes);
    last = feed;
  };

  const watching = loop(
    () => (last ? Math.max(0, repairAt - performance.now()) : SECOND),
    follow,
    (error) => complain(`Cannot bring the queues up to date: ${messageOf(error)}`),
  );
  const repairNow = (): void => {
    repairAt = 0;
    watching.wake();
  };
  const stack = new Stack();
  stack.defer(() => within(SECOND, watching.stop()).catch(() => undefined));
  stack.add(
    await hub.subscribe<{ repair: boolean }>(CHANGED, (change) =>
      change.repair ? repairNow() : watching.wake(),
    ),
  );
  roster.on('change', repairNow);
  hub.redis.on('ready', repairNow);
  stack.defer(() => [roster.off('change', repairNow), hub.redis.off('ready', repairNow)]);
  watching.wake();
  return stack;
}

/** Turns the beads that may start into WAKE jobs. Losing Redis loses the lease too, and each new lease begins with a repair. */
export function startWatcher(context: ServiceContext): Service {
  const { hub, settings, log } = context;
  const stack = new Stack();
  const queues = stack.add(new Queues(hub));
  const board = new WakeBoard(queues, log);
  stack.add(
    lead(hub, {
      name: 'watcher',
      holder: serviceId('watcher'),
      ttlMs: settings.leaseMs / 4,
      log,
      start: () => watch(context, board, queues),
    }),
  );
  return stack;
}
