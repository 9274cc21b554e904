// The remote that pull requests go to, and the branch there that they are against.
import { RouseError } from '../../../shared/support/errors.ts';
import { checkBranchName } from '../git/branch-names.ts';
import type { Repository } from '../git/repository.ts';
import { findBase, type Base } from '../landing/base.ts';

export interface Target {
  remote: string;
  branch: string;
}

/** `base` is `REMOTE/BRANCH`, or a branch of `origin`. */
export async function findTarget(repository: Repository, stated?: string): Promise<Target> {
  const isRemote = (name: string): boolean => repository.settings.get(`remote.${name}.url`) !== undefined;
  const name = stated ?? (await findBase(repository)).base?.name;
  if (name === undefined)
    throw new RouseError('unavailable', 'The repository has no branch for a pull request to be against.');
  checkBranchName('base', name);
  const [, remote = '', branch = ''] = /^([^/]+)\/(.+)$/.exec(name) ?? [];
  if (isRemote(remote)) return { remote, branch };
  if (isRemote('origin')) return { remote: 'origin', branch: name };
  throw new RouseError(
    'unavailable',
    `Pull requests need a remote, and the repository has no "origin". Add one, or set "base" to REMOTE/${name}.`,
  );
}

/** Always the remote's branch. The user's own may lack what the forge has merged, or hold commits that are not public. */
export async function findForgeBase(repository: Repository, stated?: string): Promise<Base> {
  const { remote, branch } = await findTarget(repository, stated);
  return { name: `${remote}/${branch}`, commit: await repository.fetchRef(remote, `refs/heads/${branch}`) };
}
