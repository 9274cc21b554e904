// Tells the ignored files that an agent wrote by hand, which are evidence, from build output, which is not.
import { isUtf8 } from 'node:buffer';
import { readdirSync } from 'node:fs';
import { posix } from 'node:path';
import { fromRaw, isWithin, statsOf, under } from '../git/raw-path.ts';
import { readRegularFile, REBUILDABLE } from './files.ts';

const MAX_FILE_BYTES = 2 ** 20;
const MAX_BYTES = 8 * 2 ** 20;
/** More than this in one ignored folder, or of one ignored kind, came from a tool. */
const MAX_ALIKE = 50;
const MAX_FILES = 200;
const BUILD_FOLDERS = new Set([...REBUILDABLE, '.git', 'dist', 'build', 'coverage', 'obj', '.nyc_output']);
const BUILD_FILES = /\.(?:o|d|map|tsbuildinfo|eslintcache|egg-info\/.*)$/;

export interface Leftovers {
  handwritten: { path: string; bytes: Buffer; executable: boolean }[];
  /** The raw paths of the rest, which goes with the run. */
  dropped: string[];
}

export interface Known {
  /** Whether a raw path is a copied file, or one that is as `setup` made it. */
  isRouses: (path: string) => boolean;
  setupRoots: ReadonlySet<string>;
}

/** The files at or under a raw path. Undefined once there are too many. */
function filesAt(dir: string, root: string, { isRouses }: Known): string[] | undefined {
  const files: string[] = [];
  const pending = [root];
  for (let path = pending.pop(); path !== undefined; path = pending.pop()) {
    const stats = statsOf(under(dir, path));
    if (stats?.isFile() && !isRouses(path)) files.push(path);
    if (files.length > MAX_ALIKE) return undefined;
    if (!stats?.isDirectory() || BUILD_FOLDERS.has(posix.basename(path)) || (stats.mode & 0o500) !== 0o500)
      continue;
    for (const name of readdirSync(under(dir, path), 'latin1')) pending.push(`${path}/${name}`);
  }
  return files.sort();
}

/** A handwritten file is text, is small, is not in a tool's folder, and is not one of a great many. */
export async function handwrittenFiles(dir: string, leftOut: string[], known: Known): Promise<Leftovers> {
  const leftovers: Leftovers = { handwritten: [], dropped: [] };
  let room = MAX_BYTES;
  const keep = async (path: string): Promise<boolean> => {
    if (BUILD_FILES.test(path) || leftovers.handwritten.length >= MAX_FILES) return false;
    const file = await readRegularFile(under(dir, path), Math.min(room, MAX_FILE_BYTES)).catch(
      () => undefined,
    );
    if (!file || file.bytes.includes(0) || !isUtf8(file.bytes)) return false;
    room -= file.bytes.length;
    leftovers.handwritten.push({ path: fromRaw(path), ...file });
    return true;
  };

  const kindOf = (path: string): string => (path.endsWith('/') ? path : posix.extname(path));
  for (const alike of Map.groupBy(leftOut, kindOf).values()) {
    for (const root of alike.map((path) => path.replace(/\/$/, ''))) {
      const inBuildFolder = root.split('/').some((name) => BUILD_FOLDERS.has(name));
      const files = alike.length > MAX_ALIKE || inBuildFolder ? undefined : filesAt(dir, root, known);
      if (!files && !isWithin(known.setupRoots, root) && !known.isRouses(root)) leftovers.dropped.push(root);
      for (const path of files ?? []) if (!(await keep(path))) leftovers.dropped.push(path);
    }
  }
  return leftovers;
}
