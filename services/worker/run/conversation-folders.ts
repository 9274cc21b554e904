import { mkdir, readdir, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { sha256 } from '../../../shared/support/ids.ts';
import { DAY } from '../../../shared/support/time.ts';

const KEPT_MS = 7 * DAY;
const nextSweep = new Map<string, number>();

async function sweep(root: string): Promise<void> {
  for (const name of await readdir(root)) {
    const dir = join(root, name);
    if (Date.now() - (await stat(dir)).mtimeMs > KEPT_MS) await rm(dir, { recursive: true, force: true });
  }
}

export function conversationFolder(workDir: string, beadId: string): string {
  // A bead's id can hold any character.
  return join(workDir, 'conversations', sha256(beadId).slice(0, 16));
}

/** Makes a bead's folder. Once a day, this also removes those that no run has opened for a week. */
export async function openConversationFolder(dir: string): Promise<void> {
  const [root, now] = [join(dir, '..'), new Date()];
  await mkdir(dir, { recursive: true, mode: 0o700 });
  await utimes(dir, now, now);
  if (now.getTime() < (nextSweep.get(root) ?? 0)) return;
  nextSweep.set(root, now.getTime() + DAY);
  // Another worker may be removing the same folders.
  await sweep(root).catch(() => undefined);
}
