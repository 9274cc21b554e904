import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Git } from './git.ts';

/** What a commit of the whole tree leaves out. */
export interface Leftovers {
  /** Files and whole folders. */
  ignored: string[];
  /** Those with files or commits that exist nowhere else. */
  submodules: string[];
}

async function holdsWork(git: Git, path: string): Promise<boolean> {
  const names: string[] = await readdir(join(git.cwd, path)).catch(() => []);
  if (!names.includes('.git')) return names.length > 0;
  const inside = (...args: string[]): Promise<string> =>
    git.text([`--git-dir=${path}/.git`, `--work-tree=${path}`, ...args]);
  return Boolean(
    (await inside('status', '--porcelain')) ||
    (await inside('rev-list', '-1', 'HEAD', '--not', '--remotes', '--tags')),
  );
}

export async function leftoversOf(git: Git): Promise<Leftovers> {
  const ignored = await git.list([
    'ls-files',
    '-z',
    '--others',
    '--ignored',
    '--exclude-standard',
    '--directory',
  ]);
  const submodules: string[] = [];
  for (const record of await git.list(['ls-files', '-z', '--stage'])) {
    const path = record.slice(record.indexOf('\t') + 1);
    if (record.startsWith('160000 ') && (await holdsWork(git, path))) submodules.push(path);
  }
  // git also lists the files of a folder that holds nothing else.
  return {
    ignored: ignored.filter(
      (path) => !ignored.some((folder) => folder.endsWith('/') && path !== folder && path.startsWith(folder)),
    ),
    submodules,
  };
}
