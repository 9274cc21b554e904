import { consume, landingQueueOf, type Consumer } from '../../../shared/redis/queues.ts';
import type { ServiceContext } from '../../../shared/service-context.ts';
import { messageOf } from '../../../shared/support/errors.ts';
import { doNextJobs } from '../forge/forge-job.ts';
import type { LandingContext } from './landing-job.ts';

/** A role's check slots. A job in BullMQ is only a hint that there is work: the ledger service says what, when a slot asks. */
export function startCheckSlots(
  { connection, liveMap, settings, log }: ServiceContext,
  { leases, workDir }: Omit<LandingContext, 'agentMap'>,
  role: string,
  slots: number,
): Consumer {
  const work = async (): Promise<void> => {
    let found = true;
    while (found && !leases.isEnding)
      found = await doNextJobs({ leases, workDir, agentMap: liveMap.current }, role);
  };
  return consume(connection, landingQueueOf(role), { slots, leaseMs: settings.leaseMs, log }, () =>
    leases.track(work()).catch((error: unknown) => leases.warn(messageOf(error))),
  );
}
