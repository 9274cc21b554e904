// An unconfined `rouse` runs what it finds in Node's compile cache, so no confined program may write there.
// A confined `rouse` has a cache of its own, through the sandbox's XDG_CACHE_HOME.
import { mkdirSync } from 'node:fs';
import { getCompileCacheDir } from 'node:module';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { isInside, trace } from './paths.ts';

/**
 * This process's cache, which NODE_COMPILE_CACHE may have moved, and those that scripts/compile-cache.cjs chooses
 * for a command with other variables. Node keeps a folder for each of its versions inside them.
 */
export function compileCaches(): string[] {
  const own = getCompileCacheDir();
  const roots = [process.env.XDG_CACHE_HOME ?? '', join(homedir(), '.cache')].filter(Boolean);
  return [...(own ? [resolve(dirname(own))] : []), ...roots.map((root) => resolve(root, 'rouse/compiled'))];
}

/** Only a folder that exists can be hidden. This makes those that a program could otherwise make for itself. */
export function makeCompileCachesIn(writable: readonly string[]): void {
  const folders = writable.map((folder) => trace(folder).real);
  for (const { real } of compileCaches().map(trace))
    if (folders.some((folder) => isInside(real, folder))) mkdirSync(real, { recursive: true });
}
