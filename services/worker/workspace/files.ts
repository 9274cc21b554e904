import { constants } from 'node:fs';
import { chmod, lstat, mkdir, open, readdir, readlink, rm, writeFile } from 'node:fs/promises';
import { isAbsolute, join } from 'node:path';
import { messageOf, RouseError } from '../../../shared/support/errors.ts';
import { makeRealParents, toRaw } from '../git/raw-path.ts';

const MIB = 1024 * 1024;
const MAX_FILE_BYTES = 16 * MIB;
const LIMITS = { files: 5000, bytes: 256 * MIB };
/** Folders of installed packages and of tools' caches, which are nobody's work. */
export const REBUILDABLE = new Set(
  `node_modules .venv venv vendor target .cache __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox
  .gradle .next .nuxt .turbo .terraform`.split(/\s+/),
);

export interface Collection {
  skipped: { path: string; why: string }[];
  /** False when contents were left behind, so that removing the folder would lose work. */
  complete: boolean;
}

export async function readRegularFile(
  file: string | Buffer,
  room: number,
): Promise<{ bytes: Buffer; executable: boolean }> {
  // The flags hold even if a link or a FIFO took the file's place after it was listed.
  const handle = await open(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = await handle.stat();
    if (!stats.isFile()) throw new Error('not a regular file');
    if (stats.size > MAX_FILE_BYTES) throw new Error(`larger than ${MAX_FILE_BYTES / MIB} MiB`);
    if (stats.size > room) throw new Error('past the limit on the size of all files');
    return { bytes: await handle.readFile(), executable: (stats.mode & constants.S_IXUSR) !== 0 };
  } finally {
    await handle.close();
  }
}

/** Hands `each` the regular files under `dir`, one at a time, by their paths relative to it. */
export async function collectFiles(
  dir: string,
  each: (path: string, bytes: Buffer, executable: boolean) => Promise<void>,
): Promise<Collection> {
  const result: Collection = { skipped: [], complete: true };
  const leaveBehind = (path: string, cause: unknown): undefined => {
    result.skipped.push({ path, why: messageOf(cause) });
    result.complete = false;
  };
  let room = LIMITS.bytes;
  let files = 0;

  const pending = ['.'];
  for (let path = pending.pop(); path !== undefined; path = pending.pop()) {
    const parent = path;
    const full = join(dir, path);
    let file: { bytes: Buffer; executable: boolean } | undefined;
    try {
      const stats = await lstat(full);
      if (stats.isDirectory()) {
        for (const name of (await readdir(full)).sort().reverse()) {
          // Taken last, so that they do not crowd out the work.
          pending[REBUILDABLE.has(name) || name === '.git' ? 'unshift' : 'push'](join(parent, name));
        }
      } else if (++files > LIMITS.files) {
        leaveBehind(path, `this and all that follow are past the limit of ${LIMITS.files} files`);
        break;
      } else if (stats.isFile()) {
        file = await readRegularFile(full, room);
      } else {
        const why = stats.isSymbolicLink() ? `a link to ${await readlink(full)}` : 'not a regular file';
        result.skipped.push({ path, why });
      }
    } catch (error) {
      const noFolder = path === '.' && (error as NodeJS.ErrnoException).code === 'ENOENT';
      if (!noFolder) leaveBehind(path, error);
    }
    if (!file) continue;
    room -= file.bytes.length;
    await each(path, file.bytes, file.executable);
  }
  return result;
}

export async function restoreFile(
  dir: string,
  path: string,
  bytes: Buffer,
  executable: boolean,
): Promise<void> {
  const refusal = (why: string): RouseError =>
    new RouseError('invalid', `Cannot restore ${JSON.stringify(path)}: ${why}`);
  const folders = path.split('/').filter((part) => part !== '' && part !== '.');
  const name = folders.pop();
  if (name === undefined || isAbsolute(path) || path.includes('\0') || [...folders, name].includes('..')) {
    throw refusal('it names no file inside the workspace');
  }

  await mkdir(dir, { recursive: true });
  makeRealParents(dir, toRaw([...folders, name].join('/')));
  // Replaced rather than overwritten, since what is there may be a link to a file elsewhere.
  const file = join(dir, ...folders, name);
  await rm(file, { force: true });
  await writeFile(file, bytes, { flag: 'wx', mode: executable ? 0o755 : 0o644 });
}

/** Paths are bytes here, because a name need not be UTF-8. */
async function unlockFolders(path: Buffer): Promise<void> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats?.isDirectory()) return;
  await chmod(path, 0o700);
  for (const name of await readdir(path, 'buffer'))
    await unlockFolders(Buffer.concat([path, Buffer.from('/'), name]));
}

/** Removes a folder that may be absent or hold read-only folders, as Go's module cache does. */
export async function removeTree(dir: string | Buffer): Promise<void> {
  const options = { recursive: true, force: true, maxRetries: 2 };
  try {
    await rm(dir, options);
  } catch {
    await unlockFolders(Buffer.from(dir));
    await rm(dir, options);
  }
}
