// One job of a check slot: follow `base`, stack, check, report and, if the ledger service says so, move the branch.
import type { AgentMap } from '../../../shared/config/agent-map.ts';
import type { LandingAgent } from '../../../shared/config/check-terms.ts';
import { localAgent } from '../../../shared/config/policy.ts';
import type { JobReport, Survey } from '../../../shared/domain/schemas/landing.ts';
import type { Lease, LeaseKeeper } from '../../../shared/protocol/lease-keeper.ts';
import type { LandingJob } from '../../../shared/protocol/operations/landing.ts';
import { isAncestor } from '../git/merge.ts';
import { Repository } from '../git/repository.ts';
import { protectedChanges } from '../protect/protected-changes.ts';
import { CheckWorkspace } from './check-workspace.ts';
import { beadsAfter } from './divergence.ts';
import { beadsLanded } from './later-work.ts';
import { doLeasedJob } from './leased-job.ts';
import { findDependent } from './revert.ts';
import { buildStack, locateWork } from './stack.ts';
import { findTip } from './starting-point.ts';

export interface LandingContext {
  leases: LeaseKeeper;
  /** This host's own map, which gives only the locations of things. */
  agentMap: AgentMap;
  workDir: string;
}

type Findings = Omit<JobReport, 'survey' | 'onto'>;

async function checkOwnCommit(
  workspace: CheckWorkspace,
  { changes }: LandingJob,
  onto: string,
): Promise<Findings> {
  const reverts = changes[0]?.reverts;
  // Right after its own commit, a revert only restores what was there. The question is what came to need it.
  if (reverts)
    return {
      placements: [],
      landedSince: await findDependent(workspace, reverts, onto),
      check: { commit: onto, passed: true, output: '' },
    };
  const [work] = await locateWork(workspace, changes, onto);
  if (!work) return { placements: changes.map(({ runId }) => [runId, { kind: 'missing' }]) };
  const landedSince = await beadsLanded(workspace.git, work.base, onto);
  return { placements: [], landedSince, check: await workspace.check(work.commit) };
}

async function checkStack(
  workspace: CheckWorkspace,
  job: LandingJob,
  onto: string,
  tip: string,
): Promise<Findings> {
  const { changes, green, ownFiles } = job;
  const screen = protectedChanges(workspace.git, workspace.agent, ownFiles, tip);
  const { placements, top } = await buildStack(workspace, changes, onto, tip, screen);
  const [reverts, placement] = [changes[0]?.reverts?.at(-1), placements[0]?.[1]];
  if (reverts && placement?.kind === 'conflict')
    return { placements, landedSince: await beadsLanded(workspace.git, reverts, onto, placement.files) };
  if (top === undefined) return { placements };
  // An empty change is checked all the same: its check may look at more than the files.
  const reused = top !== onto && green.includes(top);
  return {
    placements,
    check: reused ? { commit: top, passed: true, output: '', reused } : await workspace.check(top),
  };
}

async function examine(
  workspace: CheckWorkspace,
  job: LandingJob,
  { tip, base }: Survey,
  onto: string,
): Promise<Findings> {
  if (job.kind === 'follow' || base?.problem) return { placements: [] };
  if (job.kind === 'tip') return { placements: [], check: await workspace.check(onto) };
  if (job.kind === 'own') return checkOwnCommit(workspace, job, onto);
  return checkStack(workspace, job, onto, tip);
}

async function doJob(
  { leases, agentMap, workDir }: LandingContext,
  jobId: string,
  job: LandingJob,
  lease: Lease,
): Promise<void> {
  const { client, log } = leases;
  const agent = localAgent(job.policy, agentMap) as LandingAgent;
  const repository = await Repository.open({ workDir, repo: agent.repo, deliver: agent.deliver });
  const [first] = job.changes;
  const env =
    job.beadId === undefined ? undefined : { ROUSE_BEAD_ID: job.beadId, ROUSE_RUN_ID: first?.runId ?? jobId };
  const workspace = new CheckWorkspace(repository, agent, lease, { env });
  try {
    const survey = await findTip(workspace, client);
    const onto = job.onto && (await isAncestor(workspace.git, job.onto, survey.tip)) ? job.onto : survey.tip;
    const report = { survey, onto, ...(await examine(workspace, job, survey, onto)) };
    const { land } = await client.reportLandingJob({ jobId, report });
    if (!land || !report.check) return;

    lease.requireHeld();
    const { commit } = report.check;
    // Even an empty change closes only on the tip that it passed with.
    const landed = (await repository.advance(agent.merge, survey.tip, commit)) === commit;
    const beadIds = report.placements.flatMap(([runId, { kind }]) =>
      kind === 'stacked'
        ? job.changes.filter((change) => change.runId === runId).map(({ beadId }) => beadId)
        : [],
    );
    if (landed) log.info({ beadIds }, `Landed ${beadIds.join(', ')} on ${agent.merge}`);
    const added = report.placements.flatMap(([runId, each]) =>
      each.kind === 'stacked' && !each.empty ? job.changes.filter((change) => change.runId === runId) : [],
    );
    const base = survey.base && {
      ...survey.base,
      ahead: survey.base.ahead + added.length,
      beadIds: beadsAfter(added, survey.base.beadIds),
    };
    await client.finishLanding({ jobId, landed, survey: { tip: commit, base } });
  } finally {
    await workspace.release();
  }
}

/** Does the role's next landing job. Returns false if there was none. */
export function doNextLandingJob(context: LandingContext, role: string): Promise<boolean> {
  const { client } = context.leases;
  return doLeasedJob(context.leases, {
    start: (jobId) => client.startLandingJob({ jobId, role }),
    work: (jobId, job, lease) => doJob(context, jobId, job, lease),
    describe: ({ policy }) => `land on ${policy.merge}`,
    abandon: (jobId, fault) => client.abandonLandingJob({ jobId, fault }),
  });
}
