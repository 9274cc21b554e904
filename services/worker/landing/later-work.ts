// What has landed after a commit, and which of it depends on that commit.
import type { Work } from '../../../shared/domain/schemas/landing.ts';
import { unique } from '../../../shared/support/lists.ts';
import type { Git } from '../git/git.ts';
import { commitTree } from '../git/merge.ts';
import type { CheckWorkspace } from './check-workspace.ts';

const BEAD = '%(trailers:key=Bead,valueonly,separator=%x20)';

/** The beads that landed after `from` and up to `to`: all, or those that changed one of `files`. */
export async function beadsLanded(
  git: Git,
  from: string,
  to: string,
  files: string[] = [],
): Promise<string[]> {
  const paths = files.map((file) => `:(top,literal)${file}`);
  const ids = await git.text(['log', '--reverse', `--format=${BEAD}`, `${from}..${to}`, '--', ...paths]);
  return unique(ids.split('\n').filter(Boolean));
}

/** For a revert that fails its check on `tip`: bisects for the first later commit on which it does, and names its bead. */
export async function findDependent(workspace: CheckWorkspace, revert: Work, tip: string): Promise<string[]> {
  const { git } = workspace;
  const log = await git.text([
    'log',
    '--first-parent',
    '--reverse',
    `--format=%H ${BEAD}`,
    `${revert.base}..${tip}`,
    '--',
  ]);
  const later = log.split('\n').map((line) => line.split(' '));
  let [first, last] = [0, later.length - 1];
  while (first < last) {
    const middle = Math.floor((first + last) / 2);
    const [commit = ''] = later[middle] ?? [];
    const merged = await workspace.merge({ base: revert.base, ours: commit, theirs: revert.commit });
    const check = merged.conflicts
      ? undefined
      : await workspace.check(await commitTree(git, merged.tree, [commit], 'Trial'));
    if (check?.passed) first = middle + 1;
    else last = middle;
  }
  const [commit = '', bead] = later[last] ?? [];
  return [bead || `The commit ${commit.slice(0, 12)}`];
}
