// Where a demo runs, and how `rouse open` finds it from any folder.
import { lstatSync, mkdtempSync, readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const PREFIX = 'rouse-demo-';

export function makeDemoFolder(): string {
  return mkdtempSync(join(tmpdir(), PREFIX));
}

export function demoStateDir(folder: string): string {
  return join(folder, '.rouse');
}

/** Of this user's demos alone, since anyone can put a folder there. The newest first. */
export function demoStateDirs(): string[] {
  return readdirSync(tmpdir())
    .filter((name) => name.startsWith(PREFIX))
    .map((name) => join(tmpdir(), name))
    .map((folder) => ({ folder, stats: lstatSync(folder, { throwIfNoEntry: false }) }))
    .filter(({ stats }) => stats?.isDirectory() && stats.uid === process.getuid?.())
    .sort((a, b) => (b.stats?.birthtimeMs ?? 0) - (a.stats?.birthtimeMs ?? 0))
    .map(({ folder }) => demoStateDir(folder));
}
