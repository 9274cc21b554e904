import { followRoles } from '../../shared/config/live-agent-map.ts';
import { loadSkills } from '../../shared/config/skills.ts';
import { Shift } from '../../shared/protocol/lease-keeper.ts';
import { consume, queueOf, Queues, type Wake } from '../../shared/redis/queues.ts';
import type { ServiceContext } from '../../shared/service-context.ts';
import { serviceId } from '../../shared/support/identity.ts';
import { Stack, type Service } from '../../shared/support/loop.ts';
import { openSession } from '../hwlab-agent-worker/dry-run.ts';
import { isRefusal } from '../ledger/scheduling/claim.ts';

const NAME = 'hwlab-agent-mgr';
const AT_ONCE = 16;

/** Turns each WAKE for a role with the `hwlab` runner into a session, and queues it for the HWLAB workers. */
export function startHwlabManager({ hub, line, roster, settings, log }: ServiceContext): Service {
  const { leaseMs, graceMs } = settings;
  const skills = loadSkills(settings, roster.team).identity;
  const id = serviceId(NAME);
  const stack = new Stack();
  const queues = stack.add(new Queues(hub));
  const shift = new Shift(line, { id, role: NAME, slots: 0, leaseMs, skills }, log);
  stack.defer(() => shift.end(graceMs));

  const open = async (role: string, { beadId }: Wake): Promise<void> => {
    const grant = await openSession({ desk: shift.desk, id, skills }, { beadId, role }, hub.project);
    if (isRefusal(grant)) return log.debug(`${role} passed over ${beadId}: ${grant.refused}`);
    log.info({ beadId, runId: grant.runId }, `${role} created the session ${grant.runId} for ${beadId}`);
    // If this is lost, the watcher's repair queues the session.
    await queues.addSessions([grant.runId]);
  };

  const listen = (role: string): Service =>
    consume<Wake>(hub, queueOf(role), { slots: AT_ONCE, leaseMs, log }, (wake) =>
      shift.track(open(role, wake)),
    );
  stack.add(followRoles(roster, (team) => team.hwlabRoles, listen));
  return stack;
}
