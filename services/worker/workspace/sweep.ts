// Finds and removes what does not belong in a work tree. `git clean` would leave pipes, and a `.git` in a subfolder.
import { chmodSync, lstatSync, readdirSync, unlinkSync } from 'node:fs';
import { parentsOf, under } from '../git/raw-path.ts';
import { removeTree } from './files.ts';
import { Pace } from './pace.ts';

/** What belongs in a folder, by raw paths. */
export class Contents {
  readonly #whole = new Set<string>();
  readonly #folders = new Set<string>();

  /** A file, or a folder with all that is in it. */
  add(path: string): void {
    this.#whole.add(path);
    const end = path.lastIndexOf('/');
    if (end > 0) this.addFolder(path.slice(0, end));
  }

  addFolder(path: string): void {
    if (!this.#folders.has(path)) for (const folder of [...parentsOf(path), path]) this.#folders.add(folder);
  }

  /** Lists the rest, following no link. On its way it gives the folders that belong the permissions `mode`. */
  async strangersIn(dir: string, mode: number): Promise<string[]> {
    const pace = new Pace();
    const strangers: string[] = [];
    const pending = [''];
    for (let prefix = pending.pop(); prefix !== undefined; prefix = pending.pop()) {
      const folder = under(dir, prefix);
      if (lstatSync(folder).mode !== mode) chmodSync(folder, mode & 0o7777);
      for (const entry of readdirSync(folder, { withFileTypes: true, encoding: 'latin1' })) {
        const path = prefix + entry.name;
        if (entry.isDirectory() && this.#folders.has(path)) pending.push(`${path}/`);
        else if (!this.#whole.has(path)) strangers.push(path);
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
