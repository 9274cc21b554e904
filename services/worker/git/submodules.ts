// Finds the repository behind each submodule of a checkout.
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { RouseError } from '../../../shared/support/errors.ts';
import type { Git } from './git.ts';
import { resolveAll } from './origin.ts';
import { toRaw } from './raw-path.ts';
import { localPathOf, Repository } from './repository.ts';

/** An entry of `.gitmodules`. */
export interface Declared {
  name: string;
  path?: string;
  url?: string;
  update?: string;
}

/** By raw path. `source` is `--blob=REVISION:.gitmodules`, or `--file=FILE`. */
export async function declaredSubmodules(git: Git, source: string): Promise<Map<string, Declared>> {
  const { stdout } = await git.attempt(['config', '-z', '--no-includes', source, '--list']);
  const byName = new Map<string, Declared>();
  for (const [, name = '', key = '', value] of stdout.matchAll(
    /submodule\.([^\0\n]+)\.(path|url|update)\n([^\0]*)/g,
  ))
    if (!name.split('/').includes('..')) byName.set(name, { name, ...byName.get(name), [key]: value });
  return new Map([...byName.values()].map((declared) => [toRaw(declared.path ?? ''), declared]));
}

/** An address that starts with `./` or `../` is relative to that of the repository around it. */
function addressOf({ settings, options }: Repository, { name, url = '' }: Declared): string {
  const chosen = settings.get(`submodule.${name}.url`);
  if (chosen) return chosen;
  if (/^\.\.?\//.test(url)) {
    const around = settings.get('remote.origin.url') ?? options.repo;
    const [, host = '', path = ''] = /^(\w+:\/\/[^/]*|[^/]+:|)(.*)$/.exec(around) ?? [];
    return host + posix.join(path, url);
  }
  // As in git itself, since `.gitmodules` could name any repository on this host, or a helper to run.
  const allowed =
    localPathOf(url) === undefined ? !url.includes('::') : settings.get('protocol.file.allow') === 'always';
  if (allowed) return url;
  throw new RouseError(
    'unavailable',
    `The submodule ${name} is at ${url}, which git does not allow a submodule to use.`,
  );
}

/** Whether the user's own checkout has the submodule's files. Without a checkout, all are wanted. */
export function isWanted(parent: Repository, declared: Declared): boolean {
  if (parent.local?.top) return usersCopyOf(parent, declared) !== undefined;
  const update = parent.settings.get(`submodule.${declared.name}.update`) ?? declared.update;
  return parent.options.isModule ? usersCopyOf(parent, declared) !== undefined : update !== 'none';
}

function usersCopyOf({ local }: Repository, { name, path = '' }: Declared): string | undefined {
  if (!local) return undefined;
  const places = [join(local.gitDir, 'modules', name), ...(local.top ? [join(local.top, path, '.git')] : [])];
  return places.find((place) => existsSync(join(place, 'HEAD')));
}

export function openSubmodule(parent: Repository, declared: Declared): Promise<Repository> {
  const copy = usersCopyOf(parent, declared);
  return Repository.open({
    ...parent.options,
    repo: copy ?? addressOf(parent, declared),
    isModule: copy !== undefined,
  });
}

/** Fetches a submodule's commit unless it is there. Some servers give out only what a branch names. */
export async function provideCommit(repository: Repository, commit: string): Promise<void> {
  if ((await resolveAll(repository.git, [`${commit}^{commit}`]))[0]) return;
  await repository.fetch('origin', ['+refs/heads/*:refs/remotes/origin/*']);
  if ((await resolveAll(repository.git, [`${commit}^{commit}`]))[0]) return;
  await repository.fetch('origin', [`+${commit}:refs/rouse/submodule`]);
}
