// What `init` finds out about the repository that it is run in.
import { readFileSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { findLocalRepo } from '../../services/worker/git/local-repo.ts';
import { isRegularFile } from '../../services/worker/git/raw-path.ts';
import { Repository } from '../../services/worker/git/repository.ts';
import { UserSettings } from '../../services/worker/git/user-settings.ts';
import { findBase } from '../../services/worker/landing/base.ts';
import { findHook } from '../../services/worker/workspace/hook.ts';
import { decodeText } from '../../shared/support/read-text.ts';
import { inScratchFolder } from '../scratch-folder.ts';
import { proposeCommands, type Commands } from './toolchains.ts';

export interface Survey extends Commands {
  /** The top of the repository. */
  repo: string;
  /** Left out if Rouse cannot tell. */
  base?: string;
  cwd?: string;
  hooks?: true;
}

function defaultBase(repo: string): Promise<string | undefined> {
  return inScratchFolder(
    async (workDir) => (await findBase(await Repository.open({ workDir, repo }))).base?.name,
  ).catch(() => undefined);
}

/** Undefined outside a work tree, or without git. */
export async function survey(dir: string): Promise<Survey | undefined> {
  const local = await findLocalRepo(dir, process.env).catch(() => undefined);
  const repo = local?.top;
  if (!local || !repo) return undefined;
  const [tracked, settings] = await Promise.all([
    local.git.list(['ls-files', '-z']),
    UserSettings.read(local.git),
  ]);
  const inside = relative(repo, await realpath(dir));
  // A folder that git does not track is in no workspace.
  const folder = tracked.some((path) => path.startsWith(`${inside}/`)) ? inside : '';
  const read = (path: string): string | undefined => {
    const file = join(repo, path);
    return tracked.includes(path) && isRegularFile(file) ? decodeText(readFileSync(file), file) : undefined;
  };
  return {
    repo,
    base: await defaultBase(repo),
    cwd: folder || undefined,
    hooks: findHook({ settings, local }) ? true : undefined,
    ...proposeCommands({ folder, read }),
  };
}
