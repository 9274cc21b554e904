import type { Survey } from '../../../shared/domain/schemas/landing.ts';
import type { Client } from '../../../shared/protocol/client.ts';
import type { Briefing } from '../../../shared/protocol/grant.ts';
import { takeInHead } from '../forge/head-branch.ts';
import { findForgeBase } from '../forge/remote.ts';
import { beadBranch } from '../git/branch-names.ts';
import { isAncestor } from '../git/merge.ts';
import { findBase } from './base.ts';
import type { CheckWorkspace } from './check-workspace.ts';
import { followBase } from './follow-base.ts';

/** The commit that a run starts from: the merge branch once it has followed `base`, or else `base` itself. */
export async function findTip(workspace: CheckWorkspace, client: Client): Promise<Survey> {
  const { repository, agent } = workspace;
  if (agent.deliver === 'pr') return { tip: (await findForgeBase(repository, agent.base)).commit };
  if (agent.merge !== undefined) return followBase(workspace, agent.merge, client);
  return { tip: (await findBase(repository, agent.base)).base?.commit ?? (await repository.emptyRoot()) };
}

/** A reviewer starts from the work that it reviews. Reading that bead's branch fetches it. */
export async function findReviewedWork(
  { repository }: CheckWorkspace,
  { beadId, commit }: NonNullable<Briefing['reviewing']>,
): Promise<Survey> {
  await repository.tips([beadBranch(beadId)]);
  return { tip: commit };
}

/** What the work on the bead's branch was based on. A run may have died before its commit got there. */
export async function findEarlierBase(
  workspace: CheckWorkspace,
  { bead, earlierWork, pullRequest }: Briefing,
): Promise<string | undefined> {
  const { repository, git, agent } = workspace;
  if (pullRequest && agent.deliver === 'pr') {
    await takeInHead(workspace, bead.id, pullRequest);
    // The pull request may have a newer base than any run had, so only its history can tell.
    return undefined;
  }
  const [branch] = earlierWork.length > 0 ? await repository.tips([beadBranch(bead.id)]) : [];
  for (const { commit, base } of earlierWork)
    if (branch && (await isAncestor(git, commit, branch))) return base;
  return undefined;
}
