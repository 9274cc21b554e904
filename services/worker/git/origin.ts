import { RouseError } from '../../../shared/support/errors.ts';
import { withoutCredentials } from '../../../shared/support/text.ts';
import type { Git } from './git.ts';

export class CheckedOut extends RouseError {
  constructor(
    readonly branch: string,
    worktree: string,
  ) {
    super(
      'unavailable',
      `The branch ${branch} is checked out in ${withoutCredentials(worktree)}, and Rouse moves no branch that is ` +
        'checked out. Switch to another branch there, or run `git switch --detach`.',
    );
  }
}

/** Where a commit that is to be published can be read. */
export interface Source {
  git: Git;
  /** Folders that may hold its LFS content. */
  lfsDirs: string[];
  /** The commit that an agent's work started from. */
  base?: string;
}

export interface Move {
  branch: string;
  expected: string | undefined;
  commit: string;
}

/** The user's repository: a folder on this host, or a URL. */
export interface Origin {
  /** The tips of those branches that exist, with their commits available in the store. */
  tips(branches: string[]): Promise<(string | undefined)[]>;
  /** Throws `CheckedOut` if Rouse can see a worktree of the user's that has the branch checked out. */
  requireMovable(branch: string): Promise<void>;
  /** Undefined in a repository with no commits. */
  head(): Promise<string | undefined>;
  /** Lines of a `packed-refs` file. */
  tags(): Promise<string>;
  /** Sends the commit and moves the branch. Throws if the branch is not at `expected`. */
  publish(move: Move, source: Source): Promise<void>;
}

/** The objects that the revisions name, in order. One process, whose time does not grow with the number of refs. */
export async function resolveAll(git: Git, revisions: string[]): Promise<(string | undefined)[]> {
  const answer = await git.text(['cat-file', '--batch-check=%(objectname)'], `${revisions.join('\n')}\n`);
  return answer.split('\n').map((line) => (/^[0-9a-f]+$/.test(line) ? line : undefined));
}

export function listTags(git: Git): Promise<string> {
  return git.text(['for-each-ref', '--format=%(objectname) %(refname)', 'refs/tags/']);
}
