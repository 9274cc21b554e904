// The frame of a check slot's job, on a merge queue or a pull request.
import type { Lease, LeaseKeeper } from '../../../shared/protocol/lease-keeper.ts';
import { codeOf, messageOf } from '../../../shared/support/errors.ts';
import { newId } from '../../../shared/support/ids.ts';

interface JobSteps<Job> {
  /** Null if no job is due. */
  start(jobId: string): Promise<Job | null>;
  work(jobId: string, job: Job, lease: Lease): Promise<void>;
  /** What follows "Cannot" in the warning of a fault. */
  describe(job: Job): string;
  /** There is no `fault` if the job was stopped from outside. */
  abandon(jobId: string, fault: string | undefined, error: unknown): Promise<void>;
}

/** Takes a job, does it under its lease, and gives it back if that fails. Returns false if there was none. */
export async function doLeasedJob<Job>(leases: LeaseKeeper, steps: JobSteps<Job>): Promise<boolean> {
  const jobId = newId('job');
  const askedAt = performance.now();
  const job = await steps.start(jobId);
  if (!job) return false;
  await leases.hold(jobId, async (lease) => {
    lease.renewed(askedAt);
    try {
      await steps.work(jobId, job, lease);
    } catch (error) {
      const fault = lease.reason || codeOf(error) === 'superseded' ? undefined : messageOf(error);
      if (fault) leases.warn(`Cannot ${steps.describe(job)}: ${fault}`);
      await steps.abandon(jobId, fault, error);
    }
  });
  return true;
}
