// Takes commits out of the merge branch, and finds the later work that needs them.
import { commitTree, isAncestor } from '../git/merge.ts';
import type { CheckWorkspace, Merged } from './check-workspace.ts';
import { BEAD_TRAILER } from './later-work.ts';

/** The tree of `tip` without those of `commits` that it holds, which come newest first. Undefined if it holds none. */
export async function undoCommits(
  workspace: CheckWorkspace,
  commits: string[],
  tip: string,
): Promise<Merged | undefined> {
  const { git } = workspace;
  let merged: Merged | undefined;
  for (const commit of commits) {
    if (merged?.conflicts || !(await isAncestor(git, commit, tip))) continue;
    const ours = merged ? await commitTree(git, merged.tree, [tip], 'Partly reverted') : tip;
    merged = await workspace.merge({
      base: commit,
      ours,
      theirs: await git.text(['rev-parse', `${commit}^`]),
    });
  }
  return merged;
}

/** For a revert that fails its check on `tip`: bisects for the first later commit on which it does, and names its bead. */
export async function findDependent(
  workspace: CheckWorkspace,
  commits: string[],
  tip: string,
): Promise<string[]> {
  const { git } = workspace;
  const log = await git.text([
    'log',
    '--first-parent',
    '--reverse',
    `--format=%H ${BEAD_TRAILER}`,
    `${commits.at(-1)}..${tip}`,
    '--',
  ]);
  const later = log.split('\n').map((line) => line.split(' '));
  const passesWithout = async (commit: string): Promise<boolean> => {
    const merged = await undoCommits(workspace, commits, commit);
    if (!merged || merged.conflicts) return false;
    return (await workspace.check(await commitTree(git, merged.tree, [commit], 'Reverted'))).passed;
  };
  let [first, last] = [0, later.length - 1];
  while (first < last) {
    const middle = Math.floor((first + last) / 2);
    if (await passesWithout(later[middle]?.[0] ?? tip)) first = middle + 1;
    else last = middle;
  }
  const [commit = '', bead] = later[last] ?? [];
  return [bead || `The commit ${commit.slice(0, 12)}`];
}
