import { join } from 'node:path';
import { loadSkills } from '../../shared/config/skills.ts';
import { SESSION_ROLE } from '../../shared/domain/session.ts';
import { Shift } from '../../shared/protocol/lease-keeper.ts';
import { consume, SESSION_QUEUE, type SessionJob } from '../../shared/redis/queues.ts';
import type { ServiceContext } from '../../shared/service-context.ts';
import { codeOf, messageOf } from '../../shared/support/errors.ts';
import { serviceId } from '../../shared/support/identity.ts';
import type { Service } from '../../shared/support/loop.ts';
import { sweepWorkspaces } from '../worker/workspace/cleanup.ts';
import { dryRun } from './dry-run.ts';

/** Claims queued sessions, whichever manager made them, and does their dry runs. */
export function startHwlabWorker({ hub, line, roster, settings, log }: ServiceContext): Service {
  const { leaseMs, graceMs } = settings;
  const [role = SESSION_ROLE] = roster.team.hwlabRoles;
  const slots = roster.team.lead(role)?.concurrency ?? 2;
  const skills = loadSkills(settings, roster.team).identity;
  const id = serviceId('hwlab-agent-worker');
  const shift = new Shift(line, { id, role, slots, leaseMs, skills }, log);
  const workDir = join(settings.workDir, hub.project);

  const take = ({ runId }: SessionJob): Promise<void> =>
    shift.hold(runId, async () => {
      try {
        const { outcome, failure } = await dryRun({ desk: shift.desk, id, skills }, runId, workDir);
        await shift.desk.cleanRun({ runId });
        const cause = failure ? `: ${failure.message}` : '';
        log[failure ? 'warn' : 'info'](
          { runId, outcome },
          `The dry run of ${runId} ended as ${outcome}${cause}`,
        );
      } catch (error) {
        log[codeOf(error) === 'conflict' ? 'debug' : 'warn']({ runId }, messageOf(error));
      }
    });

  const consumer = consume(hub, SESSION_QUEUE, { slots, leaseMs, log }, take);
  const sweeper = sweepWorkspaces(shift, workDir);
  return {
    async stop() {
      consumer.retire();
      await Promise.all([shift.end(graceMs), sweeper.stop()]);
      await consumer.stop();
    },
  };
}
