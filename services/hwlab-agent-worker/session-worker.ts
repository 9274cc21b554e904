import { join } from 'node:path';
import { loadSkills } from '../../shared/config/skills.ts';
import { SESSION_ROLE } from '../../shared/domain/session.ts';
import { LeaseKeeper } from '../../shared/protocol/lease-keeper.ts';
import { consume, SESSION_QUEUE, type SessionJob } from '../../shared/redis/queues.ts';
import type { ServiceContext } from '../../shared/service-context.ts';
import { codeOf, messageOf } from '../../shared/support/errors.ts';
import { serviceId } from '../../shared/support/identity.ts';
import type { Service } from '../../shared/support/loop.ts';
import { sweepWorkspaces } from '../worker/workspace/cleanup.ts';
import { dryRun } from './dry-run.ts';

/** Claims queued sessions, whichever manager made them, and does their dry runs. */
export function startHwlabWorker({ connection, transport, liveMap, settings, log }: ServiceContext): Service {
  const { leaseMs, graceMs } = settings;
  const [role = SESSION_ROLE] = liveMap.current.hwlabRoles;
  const slots = liveMap.current.firstAgent(role)?.concurrency ?? 2;
  const skills = loadSkills(settings, liveMap.current).identity;
  const id = serviceId('hwlab-agent-worker');
  const leases = new LeaseKeeper(transport, { id, role, slots, leaseMs, skills }, log);
  const workDir = join(settings.workDir, connection.project);

  const take = ({ runId }: SessionJob): Promise<void> =>
    leases.hold(runId, async () => {
      try {
        const { outcome, failure } = await dryRun({ client: leases.client, id, skills }, runId, workDir);
        await leases.client.cleanRun({ runId });
        const cause = failure ? `: ${failure.message}` : '';
        log[failure ? 'warn' : 'info'](
          { runId, outcome },
          `The dry run of ${runId} ended as ${outcome}${cause}`,
        );
      } catch (error) {
        log[codeOf(error) === 'conflict' ? 'debug' : 'warn']({ runId }, messageOf(error));
      }
    });

  const consumer = consume(connection, SESSION_QUEUE, { slots, leaseMs, log }, take);
  const sweeper = sweepWorkspaces(leases, workDir);
  return {
    async stop() {
      consumer.retire();
      await Promise.all([leases.end(graceMs), sweeper.stop()]);
      await consumer.stop();
    },
  };
}
