import { followRoles } from '../../shared/config/live-agent-map.ts';
import { loadSkills } from '../../shared/config/skills.ts';
import { LeaseKeeper } from '../../shared/protocol/lease-keeper.ts';
import { consume, queueOf, Queues, type WakeJob } from '../../shared/redis/queues.ts';
import type { ServiceContext } from '../../shared/service-context.ts';
import { serviceId } from '../../shared/support/identity.ts';
import { ServiceStack, type Service } from '../../shared/support/loop.ts';
import { openSession } from '../hwlab-agent-worker/dry-run.ts';
import { isRefusal } from '../ledger/scheduling/claim.ts';

const NAME = 'hwlab-agent-mgr';
const AT_ONCE = 16;

/** Turns each WAKE for a role with the `hwlab` runner into a session, and queues it for the HWLAB workers. */
export function startHwlabManager({
  connection,
  transport,
  liveMap,
  settings,
  log,
}: ServiceContext): Service {
  const { leaseMs, graceMs } = settings;
  const skills = loadSkills(settings, liveMap.current).identity;
  const id = serviceId(NAME);
  const stack = new ServiceStack();
  const queues = stack.add(new Queues(connection));
  const leases = new LeaseKeeper(transport, { id, role: NAME, slots: 0, leaseMs, skills }, log);
  stack.defer(() => leases.end(graceMs));

  const open = async (role: string, { beadId }: WakeJob): Promise<void> => {
    const grant = await openSession(
      { client: leases.client, id, skills },
      { beadId, role },
      connection.project,
    );
    if (isRefusal(grant)) return log.debug(`${role} passed over ${beadId}: ${grant.refused}`);
    log.info({ beadId, runId: grant.runId }, `${role} created the session ${grant.runId} for ${beadId}`);
    // If this is lost, the watcher's repair queues the session.
    await queues.addSessions([grant.runId]);
  };

  const listen = (role: string): Service =>
    consume<WakeJob>(connection, queueOf(role), { slots: AT_ONCE, leaseMs, log }, (wake) =>
      leases.track(open(role, wake)),
    );
  stack.add(followRoles(liveMap, (agentMap) => agentMap.hwlabRoles, listen));
  return stack;
}
