// Finds and removes what does not belong in a work tree. `git clean` would leave pipes, and a `.git` in a subfolder.
import { chmodSync, lstatSync, readdirSync, unlinkSync } from 'node:fs';
import { SECOND } from '../../../shared/support/time.ts';
import { parentsOf, under } from '../git/raw-path.ts';
import { removeTree } from './files.ts';
import { Pace } from './pace.ts';

/** What belongs in a folder, by raw paths. */
export class Contents {
  /** True for a file that belongs only as git wrote it. */
  readonly #entries = new Map<string, boolean>();
  readonly #folders = new Set<string>();
  #writtenAt = -Infinity;

  /** A file, or a folder with all that is in it. */
  add(path: string, asWritten = false): void {
    this.#entries.set(path, asWritten && this.#entries.get(path) !== false);
    const end = path.lastIndexOf('/');
    if (end > 0) this.addFolder(path.slice(0, end));
  }

  addFolder(path: string): void {
    if (!this.#folders.has(path)) for (const folder of [...parentsOf(path), path]) this.#folders.add(folder);
  }

  /** Notes when git finished writing files. */
  noteWrite(timeMs: number): void {
    this.#writtenAt = Math.max(this.#writtenAt, timeMs);
  }

  /** Lists the rest, following no link. On its way it gives the folders that belong the permissions `mode`. */
  async strangersIn(dir: string, mode: number): Promise<string[]> {
    const pace = new Pace();
    const strangers: string[] = [];
    const pending = [''];
    const isNewer = (path: string): boolean => lstatSync(under(dir, path)).ctimeMs > this.#writtenAt;
    for (let prefix = pending.pop(); prefix !== undefined; prefix = pending.pop()) {
      const folder = under(dir, prefix);
      const stats = lstatSync(folder);
      if (stats.mode !== mode) chmodSync(folder, mode & 0o7777);
      // git compares times in whole seconds, so it misses a change in the second in which it wrote the file.
      const isRecent = stats.ctimeMs >= this.#writtenAt - SECOND;
      for (const entry of readdirSync(folder, { withFileTypes: true, encoding: 'latin1' })) {
        const path = prefix + entry.name;
        const asWritten = this.#entries.get(path);
        if (entry.isDirectory() && this.#folders.has(path)) pending.push(`${path}/`);
        else if (asWritten === undefined || (asWritten && isRecent && isNewer(path))) strangers.push(path);
      }
      if (pace.isDue) await pace.rest();
    }
    return strangers;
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
