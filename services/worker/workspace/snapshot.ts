// What `setup` made, and a pristine copy of it. Putting it back looks at every file, and copies only those that changed.
import {
  chmodSync,
  constants,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  symlinkSync,
  unlinkSync,
  utimesSync,
  type Stats,
} from 'node:fs';
import { copyFile, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Pace } from '../../../shared/support/pace.ts';
import { makeRealParents, statsOf, under } from '../git/raw-path.ts';
import { removeTree } from './files.ts';
import { removeAll } from './sweep.ts';

const MANIFEST = 'snapshot.json';
const PRISTINE = 'pristine';
/** A larger file is copied off the main thread. */
const SMALL_BYTES = 2 ** 20;

/** A file, a link or a folder, by its raw name. A root's name is its whole path. */
type Entry = [name: string, stamp: string, folder?: { mode: number; entries: Entry[] }];

/** No program can set a file's change time, and a folder's moves whenever its list of entries does. */
const stampOf = ({ ino, size, ctimeMs }: Stats): string => `${ino} ${size} ${ctimeMs}`;

/** Copies a file or a link with its permissions and its time, which build tools compare. */
export async function copyExactly(from: string | Buffer, to: string | Buffer): Promise<void> {
  const stats = lstatSync(from);
  if (stats.isSymbolicLink()) return symlinkSync(readlinkSync(from, 'buffer'), to);
  const flags = constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL;
  if (stats.size > SMALL_BYTES) await copyFile(from, to, flags);
  else copyFileSync(from, to, flags);
  utimesSync(to, stats.atimeMs / 1000, stats.mtimeMs / 1000);
}

export class Snapshot {
  readonly #pristine: string;
  readonly #pace = new Pace();
  #restamped = false;

  private constructor(
    private readonly home: string,
    private readonly dir: string,
    private readonly entries: Entry[],
  ) {
    this.#pristine = join(home, PRISTINE);
  }

  /** `home` is where the copy is kept, and `dir` the work tree. */
  static async load(home: string, dir: string): Promise<Snapshot> {
    const manifest = join(home, MANIFEST);
    return new Snapshot(
      home,
      dir,
      statsOf(manifest) ? (JSON.parse(await readFile(manifest, 'utf8')) as Entry[]) : [],
    );
  }

  /** Replaces any earlier snapshot. `roots` are raw paths. */
  static async take(home: string, dir: string, roots: string[]): Promise<Snapshot> {
    const snapshot = new Snapshot(home, dir, []);
    await removeTree(snapshot.#pristine);
    mkdirSync(snapshot.#pristine);
    for (const root of roots) {
      makeRealParents(snapshot.#pristine, root);
      await snapshot.#record(root, root, snapshot.entries);
    }
    await snapshot.#save();
    return snapshot;
  }

  get roots(): string[] {
    return this.entries.map(([name]) => name);
  }

  /** Returns a function that says of a raw path whether `setup` made it, and whether it is still as it was. */
  index(): (path: string) => 'same' | 'changed' | undefined {
    const stamps = new Map<string, string>();
    const list = (prefix: string, entries: Entry[]): void => {
      for (const [name, stamp, folder] of entries) {
        stamps.set(prefix + name, stamp);
        if (folder) list(`${prefix}${name}/`, folder.entries);
      }
    };
    return (path) => {
      if (stamps.size === 0) list('', this.entries);
      const stats = stamps.has(path) && statsOf(under(this.dir, path));
      return stats ? (stampOf(stats) === stamps.get(path) ? 'same' : 'changed') : undefined;
    };
  }

  async restore(): Promise<void> {
    for (const root of this.roots) makeRealParents(this.dir, root);
    await this.#restoreAll('', this.entries);
    if (this.#restamped) await this.#save();
    this.#restamped = false;
  }

  #save(): Promise<void> {
    return writeFile(join(this.home, MANIFEST), JSON.stringify(this.entries));
  }

  async #record(path: string, name: string, siblings: Entry[]): Promise<void> {
    if (this.#pace.isDue) await this.#pace.rest();
    const [live, copy] = [under(this.dir, path), under(this.#pristine, path)];
    const stats = lstatSync(live);
    if (stats.isDirectory()) {
      const folder = { mode: stats.mode & 0o7777, entries: [] };
      mkdirSync(copy);
      chmodSync(live, folder.mode | 0o700);
      for (const inner of readdirSync(live, 'latin1'))
        await this.#record(`${path}/${inner}`, inner, folder.entries);
      chmodSync(live, folder.mode);
      siblings.push([name, stampOf(lstatSync(live)), folder]);
    } else if (stats.isFile() || stats.isSymbolicLink()) {
      await copyExactly(live, copy);
      // pnpm and uv link files from a shared store, where an edit would reach every workspace.
      if (stats.nlink > 1) {
        unlinkSync(live);
        await copyExactly(copy, live);
      }
      siblings.push([name, stampOf(lstatSync(live))]);
    } else unlinkSync(live);
  }

  async #restoreAll(prefix: string, entries: Entry[]): Promise<void> {
    if (this.#pace.isDue) await this.#pace.rest();
    for (const entry of entries) {
      const [name, stamp, folder] = entry;
      const path = prefix + name;
      const stats = statsOf(under(this.dir, path));
      if (!stats || stampOf(stats) !== stamp) await this.#repair(path, entry, stats);
      else if (folder) await this.#restoreAll(`${path}/`, folder.entries);
    }
  }

  async #repair(path: string, entry: Entry, stats: Stats | undefined): Promise<void> {
    if (this.#pace.isDue) await this.#pace.rest();
    const [, , folder] = entry;
    const live = under(this.dir, path);
    if (stats && !(folder && stats.isDirectory())) await removeAll(this.dir, [path]);
    if (folder) {
      mkdirSync(live, { recursive: true });
      chmodSync(live, 0o700);
      const known = new Set(folder.entries.map(([name]) => name));
      const added = readdirSync(live, 'latin1').filter((name) => !known.has(name));
      await removeAll(
        this.dir,
        added.map((name) => `${path}/${name}`),
      );
      await this.#restoreAll(`${path}/`, folder.entries);
      chmodSync(live, folder.mode);
    } else await copyExactly(under(this.#pristine, path), live);
    entry[1] = stampOf(lstatSync(live));
    this.#restamped = true;
  }
}
