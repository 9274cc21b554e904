// What a merge branch has that `base` lacks, asked of the user's repository, which stays as it is.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Git, identityOf } from '../services/worker/git/git.ts';
import { resolveAll } from '../services/worker/git/origin.ts';
import { pendingBeads, readDivergence, type Divergence } from '../services/worker/landing/divergence.ts';
import { findTakenWork } from '../services/worker/landing/taken-work.ts';
import type { Unmerged } from '../shared/reports/report-schemas.ts';
import { RouseError } from '../shared/support/errors.ts';
import { inScratchFolder } from './scratch-folder.ts';

/** The search makes trial merges. Their objects go to a scratch folder, and they run no merge driver, which needs a sandbox. */
async function takenWork(git: Git, divergence: Divergence): Promise<Map<string, string>> {
  if (divergence.pending.length === 0 || divergence.theirs.length === 0) return new Map();
  const objects = await git.text(['rev-parse', '--path-format=absolute', '--git-path', 'objects']);
  const drivers = await git.attempt([
    'config',
    '--name-only',
    '--get-regexp',
    String.raw`^merge\..*\.driver$`,
  ]);
  const noDrivers = drivers.stdout
    .split('\n')
    .filter(Boolean)
    .map((key) => [key, 'false'] as const);
  return inScratchFolder(async (dir) => {
    await mkdir(join(dir, 'info'));
    await writeFile(join(dir, 'info/alternates'), `${objects}\n`);
    const env = { ...identityOf('rouse'), GIT_OBJECT_DIRECTORY: dir };
    return findTakenWork(git.configured(noDrivers).with({ env }), divergence);
  });
}

/** Work that was squashed or cherry-picked counts as merged, also before a fleet has followed that. */
export async function readUnmergedWork(
  repo: string,
  base: string,
  branch: string,
): Promise<{ ahead: number; behind: number; beads: Unmerged['beads'] }> {
  const git = Git.in(repo);
  // By commit, since the comparison is cached and `rouse mcp` outlives a branch's moves.
  const [baseTip, tip] = await resolveAll(git, [`refs/heads/${base}`, `refs/heads/${branch}`]);
  if (!baseTip || !tip)
    throw new RouseError('not_found', `${repo} has no branch ${baseTip ? branch : base}.`);
  const divergence = await readDivergence(git, baseTip, tip);
  const taken = await takenWork(git, divergence);
  const pending = divergence.pending.filter(({ id }) => !taken.has(id));
  return {
    ahead: pending.length,
    behind: divergence.theirs.length,
    beads: pendingBeads({ ...divergence, pending }),
  };
}
