// A confined process's own folder: its /tmp, its home, and all else that it writes outside the paths that it was given.
import { mkdirSync, mkdtempSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { FileLock } from '../../../shared/support/file-lock.ts';
import { HOUR, MINUTE } from '../../../shared/support/time.ts';
import { removeTree } from '../workspace/files.ts';

const nextSweep = new Map<string, number>();

export interface TempFolder {
  /** New and empty, so that no earlier program has left a link in it for Rouse to follow. */
  root: string;
  remove(): Promise<void>;
}

/** Removes what crashed workers have left. A young folder may be one that is about to be locked. */
async function sweep(parent: string): Promise<void> {
  for (const dir of readdirSync(parent).map((name) => join(parent, name))) {
    if (Date.now() - statSync(dir).mtimeMs < MINUTE) continue;
    const lock = new FileLock(join(dir, 'lock'));
    await (lock.tryTake() ? removeTree(dir) : Promise.resolve()).finally(() => lock.close());
  }
}

export function makeTempFolder(workDir: string): TempFolder {
  const parent = join(workDir, 'temp');
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  const dir = mkdtempSync(`${parent}/`);
  const lock = new FileLock(join(dir, 'lock'));
  lock.tryTake();
  mkdirSync(join(dir, 'root'));
  if (Date.now() >= (nextSweep.get(parent) ?? 0)) {
    nextSweep.set(parent, Date.now() + HOUR);
    // Another worker may be removing the same folders.
    void sweep(parent).catch(() => undefined);
  }
  return { root: join(dir, 'root'), remove: () => removeTree(dir).finally(() => lock.close()) };
}
