import { realpath, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { RouseError } from '../../../shared/support/errors.ts';
import type { Environment } from '../../../shared/support/spare-shells.ts';
import { Git } from './git.ts';

/** The folders of a repository on this host. */
export interface LocalRepo {
  /** Runs in the user's repository, with its own settings. */
  git: Git;
  /** Where the refs and objects are. */
  commonDir: string;
  /** The same as `commonDir`, unless the user named a linked worktree. */
  gitDir: string;
  /** The top of the user's checkout. A bare repository has none. */
  top?: string;
  objectFormat: string;
  hasOtherOwner: boolean;
}

/** `isModule`: the path is a folder in `.git/modules`, whose checkout may be out of sight. */
export async function findLocalRepo(path: string, env: Environment, isModule = false): Promise<LocalRepo> {
  const git = Git.in(path, env).with({ env: isModule ? { GIT_DIR: path, GIT_WORK_TREE: path } : {} });
  const isFolder = (await stat(path).catch(() => undefined))?.isDirectory();
  const questions = [
    '--show-object-format',
    '--git-common-dir',
    '--git-dir',
    '--is-inside-work-tree',
    '--show-cdup',
  ];
  const found = isFolder && (await git.attempt(['rev-parse', ...questions]));
  if (!found || !found.ok) {
    const cause = found ? found.stderr.trim() : 'there is no such folder';
    throw new RouseError('unavailable', `Cannot use ${path} as a git repository: ${cause}`);
  }
  const [objectFormat = '', common = '', own = '', inside, up = ''] = found.stdout.split('\n');
  const here = await realpath(path);
  const commonDir = resolve(here, common);
  const top = inside === 'true' && !isModule ? resolve(here, up) : undefined;
  return {
    git: git.with({ cwd: top }),
    commonDir,
    gitDir: resolve(here, own),
    top,
    objectFormat,
    hasOtherOwner: (await stat(commonDir)).uid !== process.getuid?.(),
  };
}
