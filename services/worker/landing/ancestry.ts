import type { Git } from '../git/git.ts';

/** False also for a commit that this host does not have, which then cannot be in the history of one that it has. */
export async function isAncestor(git: Git, commit: string, descendant: string): Promise<boolean> {
  return commit === descendant || (await git.attempt(['merge-base', '--is-ancestor', commit, descendant])).ok;
}
