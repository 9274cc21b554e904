import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { removeTree } from '../services/worker/workspace/files.ts';

/** Gives `work` a new, empty folder, and removes it afterwards. */
export async function inScratchFolder<T>(work: (dir: string) => Promise<T>): Promise<T> {
  const dir = await mkdtemp(join(tmpdir(), 'rouse-'));
  try {
    return await work(dir);
  } finally {
    await removeTree(dir);
  }
}
