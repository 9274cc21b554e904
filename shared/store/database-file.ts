// What can be wrong with a database's file, as opposed to a statement, and how to say so.
import { statfsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { isWritable } from '../config/paths.ts';
import { messageOf, RouseError } from '../support/errors.ts';

export const IN_MEMORY = ':memory:';

/** SQLite needs 32 KiB beside each database for its log's index, even to read it. */
const LEAST_ROOM_BYTES = 64 * 1024;

/** From https://sqlite.org/rescode.html. */
const RESULT_CODES = {
  PERM: 3,
  BUSY: 5,
  LOCKED: 6,
  NOMEM: 7,
  READONLY: 8,
  IOERR: 10,
  CORRUPT: 11,
  FULL: 13,
  CANTOPEN: 14,
  PROTOCOL: 15,
  NOTADB: 26,
};

export function freeBytes(dir: string): number {
  const { bavail, bsize } = statfsSync(dir);
  return bavail * bsize;
}

export function isOnFullDisk(path: string): boolean {
  try {
    return freeBytes(dirname(path)) < LEAST_ROOM_BYTES;
  } catch {
    // The folder is gone, which is another fault.
    return false;
  }
}

export function logBytesOf(path: string): number | undefined {
  return statSync(`${path}-wal`, { throwIfNoEntry: false })?.size;
}

/** An empty log on a full disk is left from an attempt that found no room for the log's index. */
export function hasUsableLog(path: string): boolean {
  const bytes = logBytesOf(path);
  return bytes !== undefined && (bytes > 0 || !isOnFullDisk(path));
}

/** SQLite makes two more files beside a database even to read it, unless it is told how to do without. */
export function readOnlyUri(path: string): string {
  const how = hasUsableLog(path) ? 'mode=ro' : 'immutable=1';
  return `${pathToFileURL(path).href}?${how}`;
}

/** Changes when the file is deleted, emptied or replaced. An open connection would go on writing to the old one. */
export function identityOf(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false, bigint: true });
  const log = statSync(`${path}-wal`, { throwIfNoEntry: false, bigint: true });
  return stats?.size ? `${stats.dev} ${stats.ino} ${log?.ino}` : undefined;
}

export function damaged(path: string, how: string): string {
  return `${path} is damaged: ${how}. Restore a backup, or move it aside with its -wal file to go on without it.`;
}

function full(path: string): string {
  return `The disk that holds ${path} is full. Free a few megabytes; 'rouse prune' gives back what old runs take.`;
}

/** Why a database that was opened for reading only cannot be changed. */
export function readOnly(path: string): RouseError {
  const dir = dirname(path);
  const lacksOnlyRoom = [dir, path].every(isWritable) && isOnFullDisk(path);
  return new RouseError(
    'unavailable',
    lacksOnlyRoom ? full(path) : `${dir} is read-only, so nothing can be changed.`,
  );
}

/** SQLite's own messages name no file. Any other error is returned as it is. */
export function withFileNamed(error: unknown, path: (isDamage: boolean) => string): unknown {
  const { errcode = 0 } = Object(error) as { errcode?: number };
  // The higher bits only refine the code.
  const is = (...names: (keyof typeof RESULT_CODES)[]): boolean =>
    names.some((name) => RESULT_CODES[name] === (errcode & 0xff));
  const named = (message: string): RouseError => new RouseError('unavailable', message, { cause: error });
  if (is('CORRUPT', 'NOTADB')) return named(damaged(path(true), messageOf(error)));
  if (is('READONLY')) return readOnly(path(false));
  // SQLite says FULL only of a write. Where it cannot make a file, or lengthen the log's index, it is less exact.
  if (is('FULL') || (is('IOERR', 'CANTOPEN') && isOnFullDisk(path(false)))) return named(full(path(false)));
  if (is('BUSY', 'LOCKED', 'NOMEM', 'IOERR', 'CANTOPEN', 'PROTOCOL', 'PERM'))
    return named(`Cannot use ${path(false)}: ${messageOf(error)}.`);
  return error;
}
