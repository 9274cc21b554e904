// Finds and removes what does not belong in a work tree. `git clean` would leave pipes, and a `.git` in a subfolder.
import { chmodSync, lstatSync, unlinkSync } from 'node:fs';
import { Pace } from '../../../shared/support/pace.ts';
import { SECOND } from '../../../shared/support/time.ts';
import { parentsOf, under } from '../git/raw-path.ts';
import { removeTree } from './files.ts';
import { listFolder } from './folder-listing.ts';

export interface Inspection {
  /** What does not belong. */
  strays: string[];
  /** Tracked files that changed in the second in which git wrote them. It compares whole seconds, and so misses them. */
  touched: string[];
  /** Tracked files may have changed unseen: in a folder that could not be read, or in one that is kept whole. */
  isDoubtful: boolean;
}

/** What belongs in a work tree, by raw paths. */
export class Contents {
  /** True for a tracked file. */
  readonly #entries = new Map<string, boolean>();
  readonly #folders = new Set<string>();
  #writtenAt = -Infinity;
  #overlaps = false;

  /** `writtenAt` is when git last wrote any of them. */
  addTracked(prefix: string, paths: string[], writtenAt: number): void {
    this.#writtenAt = Math.max(this.#writtenAt, writtenAt);
    for (const path of paths) this.#add(prefix + path, true);
  }

  /** A file, or a folder with all that is in it. Call it after the tracked files are in. */
  addWhole(path: string): void {
    this.#overlaps ||= this.#entries.has(path) || this.#folders.has(path);
    this.#add(path, false);
  }

  addFolder(path: string): void {
    if (!this.#folders.has(path)) for (const folder of [...parentsOf(path), path]) this.#folders.add(folder);
  }

  /** Follows no link. On its way it gives the folders that belong the permissions `mode`. */
  async inspect(dir: string, mode: number): Promise<Inspection> {
    const pace = new Pace();
    const found: Inspection = { strays: [], touched: [], isDoubtful: this.#overlaps };
    const pending = [''];
    for (let prefix = pending.pop(); prefix !== undefined; prefix = pending.pop()) {
      const folder = under(dir, prefix);
      const stats = lstatSync(folder);
      if (stats.mode !== mode) {
        chmodSync(folder, mode & 0o7777);
        found.isDoubtful = true;
      }
      // git replaces the files that it writes, which moves their folder's time.
      const isRecent = stats.ctimeMs >= this.#writtenAt - SECOND;
      for (const name of listFolder(dir, prefix, isRecent ? undefined : stats)) {
        const isFolder = name.endsWith('/');
        const path = prefix + (isFolder ? name.slice(0, -1) : name);
        const isTracked = this.#entries.get(path);
        if (isFolder && this.#folders.has(path)) pending.push(`${path}/`);
        else if (isTracked === undefined) found.strays.push(path);
        else if (isTracked && isRecent && lstatSync(under(dir, path)).ctimeMs > this.#writtenAt)
          found.touched.push(path);
      }
      if (pace.isDue) await pace.rest();
    }
    return found;
  }

  #add(path: string, isTracked: boolean): void {
    this.#entries.set(path, isTracked);
    const end = path.lastIndexOf('/');
    if (end > 0) this.addFolder(path.slice(0, end));
  }
}

/** Removes files and folders, by raw paths whose parents are known to be no links. */
export async function removeAll(dir: string, paths: Iterable<string>): Promise<void> {
  const pace = new Pace();
  for (const path of paths) {
    try {
      unlinkSync(under(dir, path));
    } catch {
      await removeTree(under(dir, path));
    }
    if (pace.isDue) await pace.rest();
  }
}
