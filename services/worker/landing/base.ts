// Which branch work starts from, and where that stands.
import { RouseError } from '../../../shared/support/errors.ts';
import { unique } from '../../../shared/support/lists.ts';
import { oneLine } from '../../../shared/support/text.ts';
import { checkBranchName } from '../git/branch-names.ts';
import type { Git } from '../git/git.ts';
import type { Repository } from '../git/repository.ts';

export interface Base {
  name: string;
  commit: string;
}

/** The branch that `origin/HEAD` names, git's own default, and the two usual names. Never just the one that is checked out. */
async function usualNames({ local, git, settings, options }: Repository): Promise<string[]> {
  const named = local
    ? /^refs\/remotes\/origin\/(.+)$/.exec(
        (await local.git.attempt(['symbolic-ref', '-q', 'refs/remotes/origin/HEAD'])).stdout,
      )
    : /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(
        await git.text(['ls-remote', '--symref', '--', options.repo, 'HEAD']),
      );
  return unique(
    [named?.[1], settings.get('init.defaultbranch'), 'main', 'master'].flatMap((name) => name || []),
  );
}

async function usersBranches({ local, git, options }: Repository): Promise<string[]> {
  const [runner, args]: [Git, string[]] = local
    ? [local.git, ['for-each-ref', '--format=%(refname)', 'refs/heads']]
    : [git, ['ls-remote', '--heads', '--', options.repo]];
  const names = [...(await runner.text(args)).matchAll(/refs\/heads\/(.+)/g)].map(([, name = '']) => name);
  return names.filter((name) => !name.startsWith('rouse/'));
}

/** `REMOTE/BRANCH` is fetched into Rouse's store, so that the user's own refs stay as they are. */
async function onRemote(repository: Repository, name: string): Promise<string> {
  const [, remote = '', branch = ''] = /^([^/]+)\/(.+)$/.exec(name) ?? [];
  if (!repository.settings.get(`remote.${remote}.url`))
    throw new RouseError(
      'unavailable',
      `"base" is ${name}, but the repository has no such branch or remote.`,
    );
  return repository.fetchRef(remote, `refs/heads/${branch}`);
}

/**
 * Finds `base`, which is undefined in a repository that has no branch yet. The tip of the branch `beside`
 * is read in the same call, since every run needs both.
 */
export async function findBase(
  repository: Repository,
  stated?: string,
  beside?: string,
): Promise<{ base?: Base; tip?: string }> {
  if (stated !== undefined) checkBranchName('base', stated);
  const names = stated === undefined ? await usualNames(repository) : [stated];
  const tips = await repository.tips([...names, ...(beside === undefined ? [] : [beside])]);
  const tip = tips[names.length];
  const [found] = names.flatMap((name, index) => (tips[index] ? { name, commit: tips[index] } : []));
  if (found) return { base: found, tip };
  if (stated !== undefined)
    return { base: { name: stated, commit: await onRemote(repository, stated) }, tip };

  const [only, ...more] = await usersBranches(repository);
  if (only === undefined) return { tip };
  if (more.length === 0) return findBase(repository, only, beside);
  throw new RouseError(
    'unavailable',
    `Rouse cannot tell which branch work should start from: ${oneLine([only, ...more].join(', '))}. Name one as "base" in the agent map.`,
  );
}
