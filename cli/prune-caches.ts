// What workspaces fill on this host and can fetch again. Warm workspaces go with the caches, since they link into them.
import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { cacheFolder } from '../services/worker/sandbox/caches.ts';
import { removeTree } from '../services/worker/workspace/files.ts';
import { sizeOf } from '../services/worker/workspace/kept.ts';
import { POOL_KINDS, repositoriesIn, Slot, slotsIn } from '../services/worker/workspace/pool.ts';
import { loadSettings, projectName } from '../shared/config/settings.ts';
import { RouseError } from '../shared/support/errors.ts';
import type { CommandContext } from './connect.ts';

const inUse = (why: string): RouseError =>
  new RouseError(
    'conflict',
    `The caches are in use: ${why}. Try again after 'rouse pause', once work has ended.`,
  );

/** It is renamed first, so that work which starts meanwhile finds no cache and not half of one. */
async function discard(dir: string): Promise<void> {
  const doomed = `${dir}.pruned`;
  await removeTree(doomed);
  renameSync(dir, doomed);
  await removeTree(doomed);
}

/** Returns the bytes that go. */
export async function pruneCaches({ client, paths }: CommandContext, dryRun = false): Promise<number> {
  const settings = loadSettings();
  const workDir = join(settings.workDir, projectName(settings, paths.stateDir));
  const slots: Slot[] = [];
  try {
    if (!dryRun) {
      for (const root of slotsIn(workDir)) {
        const slot = Slot.tryTake(root);
        if (slot) slots.push(slot);
        if (!slot || slot.holdsWork) throw inUse(`${root} holds a run's or a check's work`);
      }
      const [run] = await client.listRuns({ live: true, limit: 1 });
      if (run) throw inUse(`${run.id} is running`);
    }
    // Submitted work whose push failed has its LFS content nowhere else.
    const [submitted] = await client.listRuns({ outcome: 'submitted', limit: 1 });
    const caches = [
      ...POOL_KINDS.map((kind) => cacheFolder(workDir, kind)),
      ...(submitted ? [] : repositoriesIn(workDir).map((dir) => join(dir, 'store/lfs'))),
    ].filter((dir) => existsSync(dir));
    let bytes = 0;
    for (const dir of [...caches, ...slotsIn(workDir)]) bytes += await sizeOf(dir);
    if (dryRun) return bytes;
    for (const dir of caches) await discard(dir);
    for (const slot of slots) await slot.empty();
    return bytes;
  } finally {
    for (const slot of slots) slot.release();
  }
}
