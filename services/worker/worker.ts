import { join } from 'node:path';
import { loadSkills } from '../../shared/config/skills.ts';
import type { Ending } from '../../shared/domain/run.ts';
import { LeaseKeeper } from '../../shared/protocol/lease-keeper.ts';
import { isRefusal } from '../../shared/protocol/refusal.ts';
import { consume, queueOf, type WakeJob } from '../../shared/redis/queues.ts';
import type { ServiceContext } from '../../shared/service-context.ts';
import { messageOf } from '../../shared/support/errors.ts';
import { serviceId } from '../../shared/support/identity.ts';
import type { Log } from '../../shared/support/log.ts';
import { withTimeout, type Service } from '../../shared/support/loop.ts';
import { headline } from '../../shared/support/text.ts';
import { SECOND } from '../../shared/support/time.ts';
import { startCheckSlots } from './landing/check-slots.ts';
import { runBead, type RunResult } from './run/run-bead.ts';
import { boundaryOfHost } from './sandbox/host.ts';
import { sweepWorkspaces } from './workspace/cleanup.ts';

/** How many runs, for each slot, may be waiting for their outcome to be written. */
const FINISHING_PER_SLOT = 2;

export interface RoleWorker extends Service {
  /** Cuts the grace period short. */
  interrupt(): void;
}

function logOutcome(
  log: Log,
  role: string,
  beadId: string,
  { runId, outcome, failure, parked }: RunResult,
  quiet: boolean,
): void {
  const cause = failure ? `: ${headline(failure.message)}` : '';
  const level = failure || parked ? 'warn' : quiet ? 'debug' : 'info';
  log[level](
    { beadId, runId, outcome },
    `${role} ended ${beadId} as ${outcome ?? 'superseded'}${parked ? ', and it is parked' : ''}${cause}`,
  );
}

/** Runs one role's agents. It claims a bead only when it has a free slot. */
export function startWorker(context: ServiceContext, role: string): RoleWorker {
  const { connection, transport, liveMap, settings, log } = context;
  const { leaseMs, graceMs } = settings;
  const slots = (): number => liveMap.current.firstAgent(role)?.concurrency ?? 1;
  const skills = loadSkills(settings, liveMap.current).identity;
  const leases = new LeaseKeeper(
    transport,
    { id: serviceId(role), role, slots: slots(), leaseMs, skills, boundary: boundaryOfHost() },
    log,
  );
  const workDir = join(settings.workDir, connection.project);

  const take = ({ beadId }: WakeJob): Promise<void> =>
    new Promise((freeSlot) => {
      const agentMap = liveMap.current;
      // The slot need not wait for the ledger, unless the ending may pause the role. Its cost is recorded already.
      const onEnding = ({ kind }: Ending): void => {
        if ((kind === 'finished' || kind === 'passed') && leases.held <= slots() * (1 + FINISHING_PER_SLOT))
          freeSlot();
      };
      leases
        .track(runBead({ leases, agentMap, workDir, onEnding }, role, beadId))
        .then((result) => {
          if (isRefusal(result)) log.debug(`${role} passed over ${beadId}: ${result.refused}`);
          else logOutcome(log, role, beadId, result, agentMap.firstAgent(role)?.runner === 'sim');
        })
        .catch((error: unknown) => leases.warn(messageOf(error)))
        .finally(freeSlot);
    });

  const consumer = consume(connection, queueOf(role), { slots: slots(), leaseMs, log }, take);
  const sweeper = sweepWorkspaces(leases, workDir);
  const checks = (): number => liveMap.current.firstAgent(role)?.checks ?? 1;
  const checkSlots = startCheckSlots(context, { leases, workDir }, role, checks());
  const resize = (): void => {
    consumer.setSlots((leases.worker.slots = slots()));
    checkSlots.setSlots(checks());
  };
  liveMap.on('change', resize);
  return {
    interrupt: () => leases.interrupt(),
    async stop() {
      liveMap.off('change', resize);
      for (const each of [consumer, checkSlots]) each.retire();
      await Promise.all([
        leases.end(graceMs),
        withTimeout(graceMs + SECOND, sweeper.stop()).catch(() => undefined),
      ]);
      await Promise.all([consumer.stop(), checkSlots.stop()]);
    },
  };
}
