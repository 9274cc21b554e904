import { unique } from '../../../shared/support/lists.ts';
import type { Git } from '../git/git.ts';

/** For git log's `--format`: the bead that a commit landed. */
export const BEAD_TRAILER = '%(trailers:key=Bead,valueonly,separator=%x20)';

/** The beads that landed after `from` and up to `to`: all, or those that changed one of `files`. */
export async function beadsLanded(
  git: Git,
  from: string,
  to: string,
  files: string[] = [],
): Promise<string[]> {
  const paths = files.map((file) => `:(top,literal)${file}`);
  const ids = await git.text([
    'log',
    '--reverse',
    `--format=${BEAD_TRAILER}`,
    `${from}..${to}`,
    '--',
    ...paths,
  ]);
  return unique(ids.split('\n').filter(Boolean));
}
