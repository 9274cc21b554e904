import { followRoles } from '../../shared/config/live-agent-map.ts';
import { loadSkills } from '../../shared/config/skills.ts';
import { LeaseKeeper } from '../../shared/protocol/lease-keeper.ts';
import { isRefusal } from '../../shared/protocol/refusal.ts';
import { consume, queueOf, Queues, type WakeJob } from '../../shared/redis/queues.ts';
import type { ServiceContext } from '../../shared/service-context.ts';
import { serviceId } from '../../shared/support/identity.ts';
import { ServiceStack, type Service } from '../../shared/support/loop.ts';
import { openSession } from './open-session.ts';

const NAME = 'hwlab-agent-mgr';
const AT_ONCE = 16;

function manageRole(
  { connection, transport, liveMap, settings, log }: ServiceContext,
  role: string,
): Service {
  const { leaseMs, graceMs } = settings;
  const manager = { id: serviceId(NAME), skills: loadSkills(settings, liveMap.current).identity };
  const stack = new ServiceStack();
  const queues = stack.add(new Queues(connection));
  const leases = new LeaseKeeper(transport, { ...manager, role: NAME, slots: 0, leaseMs }, log);
  stack.defer(() => leases.end(graceMs));

  const open = async ({ beadId }: WakeJob): Promise<void> => {
    const grant = await openSession(leases.client, manager, { beadId, role }, connection.project);
    if (isRefusal(grant)) return log.debug(`${role} passed over ${beadId}: ${grant.refused}`);
    log.info({ beadId, runId: grant.runId }, `${role} created the session ${grant.runId} for ${beadId}`);
    // If this is lost, the watcher's repair queues the session.
    await queues.addSessions([grant.runId]);
  };
  stack.add(
    consume<WakeJob>(connection, queueOf(role), { slots: AT_ONCE, leaseMs, log }, (wake) =>
      leases.track(open(wake)),
    ),
  );
  return stack;
}

/** Turns each WAKE for a role with the `hwlab` runner into a session, and queues it. With no such role, nothing runs. */
export function startHwlabManager(context: ServiceContext): Service {
  return followRoles(
    context.liveMap,
    (agentMap) => agentMap.hwlabRoles,
    (role) => manageRole(context, role),
  );
}
