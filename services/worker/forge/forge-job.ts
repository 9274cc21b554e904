// A check slot's job on a pull request. It runs none of an agent's code, and only it reads the forge's token.
import type { LandingAgent } from '../../../shared/config/check-terms.ts';
import { localAgent } from '../../../shared/config/policy.ts';
import type { Lease } from '../../../shared/protocol/lease-keeper.ts';
import type { ForgeJob, ForgeReport } from '../../../shared/protocol/operations/pull-requests.ts';
import { messageOf } from '../../../shared/support/errors.ts';
import { newId } from '../../../shared/support/ids.ts';
import { Repository } from '../git/repository.ts';
import { CheckWorkspace } from '../landing/check-workspace.ts';
import { doNextLandingJob, type LandingContext } from '../landing/landing-job.ts';
import { grantedVariables } from '../process/environment.ts';
import { Masker } from '../process/mask.ts';
import { connectToForge } from './connect.ts';
import { ForgeError } from './forge.ts';
import { PullRequestJob } from './pull-request.ts';

async function doJob(
  { agentMap, workDir }: LandingContext,
  job: ForgeJob,
  lease: Lease,
): Promise<ForgeReport> {
  const agent = localAgent(job.policy, agentMap) as LandingAgent;
  const repository = await Repository.open({ workDir, repo: agent.repo, deliver: agent.deliver });
  const connection = await connectToForge(repository, agent);
  const workspace = new CheckWorkspace(repository, agent, lease);
  const masker = new Masker(grantedVariables(agent));
  const beforeWrite = (): void => {
    lease.enforce();
    lease.signal.throwIfAborted();
  };
  try {
    return await new PullRequestJob(workspace, connection, job, {
      mask: (text) => masker.text(text),
      beforeWrite,
    }).run();
  } finally {
    await workspace.release();
  }
}

/** Does the role's next job on a pull request. Returns false if there was none. */
async function doNextForgeJob(context: LandingContext, role: string): Promise<boolean> {
  const { leases } = context;
  const { client, log } = leases;
  const jobId = newId('job');
  const askedAt = performance.now();
  const job = await client.startForgeJob({ jobId, role });
  if (!job) return false;
  const { beadId } = job;
  await leases.hold(jobId, async (lease) => {
    lease.renewed(askedAt);
    try {
      const report = await doJob(context, job, lease);
      if (report.pushed) log.info({ beadId }, `Pushed ${beadId} to ${report.link?.url}`);
      await client.finishForgeJob({ jobId, report });
    } catch (error) {
      const fault = lease.reason ? undefined : messageOf(error);
      if (fault) leases.warn(`Cannot ${job.kind} the pull request of ${beadId}: ${fault}`);
      const waitSeconds = error instanceof ForgeError ? error.waitSeconds : undefined;
      await client.abandonForgeJob({ jobId, fault, waitSeconds });
    }
  });
  return true;
}

/** Does a job on a pull request and one on a merge queue, so that neither kind starves. False if there was neither. */
export async function doNextJobs(context: LandingContext, role: string): Promise<boolean> {
  const forged = await doNextForgeJob(context, role);
  return (!context.leases.isEnding && (await doNextLandingJob(context, role))) || forged;
}
