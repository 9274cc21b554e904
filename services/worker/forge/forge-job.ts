// A check slot's job on a pull request. It runs none of an agent's code, and only it reads the forge's token.
import type { LandingAgent } from '../../../shared/config/check-terms.ts';
import { localAgent } from '../../../shared/config/policy.ts';
import type { Lease } from '../../../shared/protocol/lease-keeper.ts';
import type { ForgeJob, ForgeReport } from '../../../shared/protocol/operations/pull-requests.ts';
import { Repository } from '../git/repository.ts';
import { CheckWorkspace } from '../landing/check-workspace.ts';
import { doNextLandingJob, type LandingContext } from '../landing/landing-job.ts';
import { doLeasedJob } from '../landing/leased-job.ts';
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
  try {
    return await new PullRequestJob(workspace, connection, job, {
      mask: (text) => masker.text(text),
      beforeWrite: () => lease.requireHeld(),
    }).run();
  } finally {
    await workspace.release();
  }
}

/** Does the role's next job on a pull request. Returns false if there was none. */
function doNextForgeJob(context: LandingContext, role: string): Promise<boolean> {
  const { client, log } = context.leases;
  return doLeasedJob(context.leases, {
    start: (jobId) => client.startForgeJob({ jobId, role }),
    async work(jobId, job, lease) {
      const report = await doJob(context, job, lease);
      if (report.pushed) log.info({ beadId: job.beadId }, `Pushed ${job.beadId} to ${report.link?.url}`);
      await client.finishForgeJob({ jobId, report });
    },
    describe: ({ kind, beadId }) => `${kind} the pull request of ${beadId}`,
    abandon(jobId, fault, error) {
      const waitSeconds = error instanceof ForgeError ? error.waitSeconds : undefined;
      return client.abandonForgeJob({ jobId, fault, waitSeconds });
    },
  });
}

/** Does a job on a pull request and one on a merge queue, so that neither kind starves. False if there was neither. */
export async function doNextJobs(context: LandingContext, role: string): Promise<boolean> {
  const forged = await doNextForgeJob(context, role);
  return (!context.leases.isEnding && (await doNextLandingJob(context, role))) || forged;
}
