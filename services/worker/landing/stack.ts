// Puts submissions on top of the merge branch's tip, one commit for each bead.
import type { Placement, Work } from '../../../shared/domain/schemas/landing.ts';
import type { Change } from '../../../shared/protocol/operations/landing.ts';
import { beadBranch } from '../git/branch-names.ts';
import { commitMessage, trailersOf } from '../git/commit-message.ts';
import { identityOf, type Git } from '../git/git.ts';
import { commitTree, isAncestor } from '../git/merge.ts';
import type { CheckWorkspace } from './check-workspace.ts';
import { undoCommits } from './revert.ts';

/** Each change's commit, if its bead's branch still holds that, or else what was salvaged from its workspace. */
export async function locateWork(
  { repository, git }: CheckWorkspace,
  changes: Change[],
  tip: string,
): Promise<(Work | undefined)[]> {
  const branches = changes.flatMap(({ beadId, runId }) => [
    beadBranch(beadId),
    beadBranch(`${beadId}-${runId}`),
  ]);
  const tips = await repository.tips(branches);
  return Promise.all(
    changes.map(async ({ work }, index) => {
      const [own, salvaged] = [tips[2 * index], tips[2 * index + 1]];
      if (!work)
        return own
          ? { commit: own, base: await git.text(['merge-base', own, tip]), changed: true }
          : undefined;
      if (!work.changed || (own && (await isAncestor(git, work.commit, own)))) return work;
      return salvaged && !work.files ? { ...work, commit: salvaged } : undefined;
    }),
  );
}

/** The same change on the same parent gives the same commit on any host, which is how a flaky check is told. */
function commitFor(
  git: Git,
  { title, reason, beadId, runId, actor, submittedAt, reverts }: Change,
  tree: string,
  parent: string,
): Promise<string> {
  const env = { ...identityOf(actor), GIT_AUTHOR_DATE: submittedAt, GIT_COMMITTER_DATE: submittedAt };
  const trailers = trailersOf({ beadId, runId }, reverts ? 'Reverts' : 'Bead');
  const message = commitMessage(reverts ? `Revert: ${title}` : title, reason, trailers);
  return commitTree(git.with({ env }), tree, [parent], message);
}

/** Names what is protected among the differences between two trees. */
export type Screen = (before: string, after: string) => Promise<string[]>;

export interface Stack {
  placements: [runId: string, placement: Placement][];
  /** Undefined if nothing could be stacked. */
  top?: string;
}

export async function buildStack(
  workspace: CheckWorkspace,
  changes: Change[],
  onto: string,
  tip: string,
  screen?: Screen,
): Promise<Stack> {
  const { git } = workspace;
  const [works, firstTree] = await Promise.all([
    locateWork(workspace, changes, tip),
    git.text(['rev-parse', `${onto}^{tree}`]),
  ]);
  let head = { commit: onto, tree: firstTree };

  const place = async (change: Change, work: Work | undefined): Promise<Placement> => {
    for (const commit of change.pushed)
      if (await isAncestor(git, commit, tip)) return { kind: 'landed', commit };
    const merged = change.reverts
      ? await undoCommits(workspace, change.reverts, head.commit)
      : work &&
        (work.changed
          ? await workspace.merge({ base: work.base, ours: head.commit, theirs: work.commit })
          : { tree: head.tree });
    if (!merged) return { kind: 'missing' };
    if (merged.conflicts)
      return head.commit === onto ? { kind: 'conflict', files: merged.conflicts } : { kind: 'deferred' };
    const empty = merged.tree === head.tree;
    if (!empty) {
      const files = change.screen && screen ? await screen(head.tree, merged.tree) : [];
      if (files.length > 0) return { kind: 'protected', files };
      head = { commit: await commitFor(git, change, merged.tree, head.commit), tree: merged.tree };
    }
    return {
      kind: 'stacked',
      commit: head.commit,
      empty,
      work: work === change.work || change.reverts ? undefined : work,
    };
  };

  const placements: Stack['placements'] = [];
  for (const [index, change] of changes.entries())
    placements.push([change.runId, await place(change, works[index])]);
  return { placements, top: placements.some(([, { kind }]) => kind === 'stacked') ? head.commit : undefined };
}
