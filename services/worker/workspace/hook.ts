// The user's pre-commit hook, run on a bead's whole change as if that were about to be committed.
import { accessSync, constants, mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { RouseError } from '../../../shared/support/errors.ts';
import type { Repository } from '../git/repository.ts';
import type { Exec, Verdict } from './exec.ts';
import type { WorkTree } from './work-tree.ts';

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The user's own file comes before the workspace's, which an agent can edit. */
export function findHook(
  { settings, local }: Pick<Repository, 'settings' | 'local'>,
  workspace?: string,
): string | undefined {
  const named = settings.get('core.hookspath')?.replace(/^~(?=\/)/, homedir());
  const folders = named
    ? [local?.top, workspace].flatMap((top) => (top ? resolve(top, named) : []))
    : local
      ? [join(local.commonDir, 'hooks')]
      : [];
  return folders.map((folder) => join(folder, 'pre-commit')).find(isExecutable);
}

export function requireHook(repository: Repository, workspace?: string): string {
  const hook = findHook(repository, workspace);
  if (hook) return hook;
  throw new RouseError(
    'unavailable',
    '"hooks" is true, but the repository has no pre-commit hook on this host.',
  );
}

/** The tree has a fresh `.git`, with the change staged. */
export function runHook(exec: Exec, hook: string, tree: WorkTree): Promise<Verdict> {
  const { dir } = tree;
  // `bd init` adds a step to the hook that writes the ledger, which only the ledger service may do.
  const bin = join(dir, '.git/rouse-bin');
  mkdirSync(bin);
  writeFileSync(join(bin, 'bd'), '#!/bin/sh\n', { mode: 0o755 });
  // Husky's hooks in `.husky/_` start the user's scripts in the folder above.
  const tools = [dirname(hook).replace(/\/_$/, '')];
  return exec(['/bin/sh', '-c', 'PATH="$1:$PATH" exec "$2"', 'pre-commit', bin, hook], {
    dir,
    cwd: dir,
    tree,
    tools,
  });
}
