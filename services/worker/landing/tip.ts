import { checkBranchName } from '../git/branch-names.ts';
import { contains } from '../git/merge.ts';
import { CheckedOut } from '../git/origin.ts';
import type { Repository } from '../git/repository.ts';

const TRUNKS = ['main', 'master'];

/** The commit that a run starts from. */
export async function chooseTip(repository: Repository, merge: string | undefined): Promise<string> {
  if (merge === undefined) return (await repository.head()) ?? repository.emptyRoot();
  checkBranchName(merge);
  // Only a branch of Rouse's own follows the user's.
  const [tip, ...trunks] = await repository.tips([merge, ...(merge.startsWith('rouse/') ? TRUNKS : [])]);
  if (tip?.worktree) throw new CheckedOut(merge, tip.worktree);
  if (!tip) {
    // The merge branch is made at once, so that later beads do not follow the user to other branches.
    const head = await repository.head();
    return head ? ((await repository.advance(merge, undefined, head)) ?? head) : repository.emptyRoot();
  }
  // Once the user is on a trunk that holds all of the merge branch, that takes up their later commits.
  for (const commit of trunks.flatMap((trunk) =>
    trunk && trunk.commit !== tip.commit ? trunk.commit : [],
  )) {
    if ((await contains(repository.git, commit, tip.commit)) && commit === (await repository.head()))
      return (await repository.advance(merge, tip.commit, commit)) ?? tip.commit;
  }
  return tip.commit;
}
