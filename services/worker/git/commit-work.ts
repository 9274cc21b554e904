import { unique } from '../../../shared/support/lists.ts';
import type { AgentRefs } from './agent-git.ts';
import type { Git } from './git.ts';
import { commitTree, isAncestor, mergeRegardless } from './merge.ts';
import { resolveAll } from './origin.ts';

/** Where a run's work began. It is kept on disk, so that another worker can save the work. */
export interface Start {
  branch: string;
  /** The commit that the bead's change is measured against. */
  base: string;
  /** The commit that the agent found checked out. */
  head: string;
  /** The bead's branch in the user's repository, as last seen. */
  pushed?: string;
}

/** Merges `other` into `tip` in the work tree. Conflicts are committed, and their markers keep the result from landing. */
export async function mergeInto(git: Git, tip: string, other: string, message: string): Promise<string> {
  await git.text(['reset', '-q', '--hard', tip]);
  return mergeRegardless(git, other, message);
}

/**
 * Makes a commit that the agent set aside (a stash, a side branch, one that it amended) part of the
 * history without applying it. That would undo other beads' work if the commit held some that `tip`
 * lacks, so such a commit is merged.
 */
async function keep(git: Git, tip: string, stray: string, base: string): Promise<string> {
  if (await isAncestor(git, stray, tip)) return tip;
  const shared = await git.attempt(['merge-base', stray, base]);
  if (shared.ok && !(await isAncestor(git, shared.stdout, tip)))
    return mergeInto(git, tip, stray, 'Merge earlier work');
  return commitTree(git, `${tip}^{tree}`, [tip, stray], 'Keep work that was set aside, without applying it');
}

/** Commits `tree` on top of the parents, unless it is the only parent's own. */
export async function commitIfChanged(
  git: Git,
  tree: string,
  parents: string[],
  message: string,
): Promise<string> {
  const [only] = parents;
  const unchanged = only && parents.length === 1 && (await resolveAll(git, [`${only}^{tree}`]))[0] === tree;
  return unchanged ? only : commitTree(git, tree, parents, message);
}

/**
 * Returns a commit that holds `tree`, the files as the agent left them, and that descends from every
 * commit that the agent made and from what was pushed before.
 */
export async function commitWork(
  git: Git,
  tree: string,
  refs: AgentRefs,
  start: Start,
  message: string,
): Promise<string> {
  const parents = unique([refs.head ?? start.head, ...refs.merging]);
  let tip = await commitIfChanged(git, tree, parents, message);
  const leftOnBranch = refs.branches.get(start.branch);
  if (leftOnBranch && !parents.includes(leftOnBranch) && !(await isAncestor(git, leftOnBranch, tip)))
    tip = await mergeInto(git, tip, leftOnBranch, `Merge what was left on ${start.branch}`);
  const others = [...refs.branches.values(), ...refs.stashes, start.head, start.pushed ?? start.head];
  for (const stray of unique(others))
    if (!parents.includes(stray)) tip = await keep(git, tip, stray, start.base);
  return tip;
}
