import { join } from 'node:path';
import { loadSkills } from '../../shared/config/skills.ts';
import type { Ending } from '../../shared/domain/run.ts';
import { Shift } from '../../shared/protocol/lease-keeper.ts';
import { consume, queueOf, type Wake } from '../../shared/redis/queues.ts';
import type { ServiceContext } from '../../shared/service-context.ts';
import { messageOf } from '../../shared/support/errors.ts';
import { serviceId } from '../../shared/support/identity.ts';
import type { Log } from '../../shared/support/log.ts';
import { within, type Service } from '../../shared/support/loop.ts';
import { headline } from '../../shared/support/text.ts';
import { SECOND } from '../../shared/support/time.ts';
import { isRefusal } from '../ledger/scheduling/claim.ts';
import { attempt, type Attempted } from './run/run-bead.ts';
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
  { runId, outcome, failure, parked }: Attempted,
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
export function startWorker({ hub, line, roster, settings, log }: ServiceContext, role: string): RoleWorker {
  const { leaseMs, graceMs } = settings;
  const slots = (): number => roster.team.lead(role)?.concurrency ?? 1;
  const skills = loadSkills(settings, roster.team).identity;
  const shift = new Shift(line, { id: serviceId(role), role, slots: slots(), leaseMs, skills }, log);
  const workDir = join(settings.workDir, hub.project);

  const take = ({ beadId }: Wake): Promise<void> =>
    new Promise((freeSlot) => {
      const { team } = roster;
      // The slot need not wait for the ledger, unless the ending may pause the role or spend its budget.
      const onEnding = ({ passed, failure, usage }: Ending): void => {
        if (passed && !failure && !usage && shift.held <= slots() * (1 + FINISHING_PER_SLOT)) freeSlot();
      };
      shift
        .track(attempt({ shift, team, workDir, onEnding }, role, beadId))
        .then((result) => {
          if (isRefusal(result)) log.debug(`${role} passed over ${beadId}: ${result.refused}`);
          else logOutcome(log, role, beadId, result, team.lead(role)?.runner === 'sim');
        })
        .catch((error: unknown) =>
          log.warn({ beadId }, `${role} could not see ${beadId} through: ${messageOf(error)}`),
        )
        .finally(freeSlot);
    });

  const consumer = consume(hub, queueOf(role), { slots: slots(), leaseMs, log }, take);
  const sweeper = sweepWorkspaces(shift, workDir);
  const resize = (): void => consumer.setSlots((shift.worker.slots = slots()));
  roster.on('change', resize);
  return {
    interrupt: () => shift.interrupt(),
    async stop() {
      roster.off('change', resize);
      consumer.retire();
      await Promise.all([
        shift.end(graceMs),
        within(graceMs + SECOND, sweeper.stop()).catch(() => undefined),
      ]);
      await consumer.stop();
    },
  };
}
