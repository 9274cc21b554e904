// A file's name is bytes, and need not be UTF-8. A raw path holds one character for each byte.
import { lstatSync, mkdirSync, type Stats } from 'node:fs';
import { RouseError } from '../../../shared/support/errors.ts';

export const toRaw = (path: string): string => Buffer.from(path).toString('latin1');

/** For showing a path to a person. */
export const fromRaw = (path: string): string => Buffer.from(path, 'latin1').toString();

/** The name that `node:fs` takes for a raw path under `dir`. */
export function under(dir: string, path: string): string | Buffer {
  if (!/[\x80-\xff]/.test(path)) return `${dir}/${path}`;
  return Buffer.concat([Buffer.from(`${dir}/`), Buffer.from(path, 'latin1')]);
}

/** The input of a git command that was given `-z --stdin`. */
export function rawRecords(records: Iterable<string>): Buffer {
  return Buffer.from([...records].map((record) => `${record}\0`).join(''), 'latin1');
}

/** The folders above a path, outermost first. */
export function parentsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

/** Whether `path` is one of `roots`, or lies in one. */
export function isWithin(roots: ReadonlySet<string>, path: string): boolean {
  return roots.size > 0 && (roots.has(path) || parentsOf(path).some((parent) => roots.has(parent)));
}

/** Follows no link at the end of the path. Undefined for what cannot be reached, whatever the cause. */
export function statsOf(path: string | Buffer): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export const isRegularFile = (path: string | Buffer): boolean => statsOf(path)?.isFile() ?? false;
export const isFolder = (path: string | Buffer): boolean => statsOf(path)?.isDirectory() ?? false;

/** Whether a raw path is reached through folders alone. A link on the way could lead anywhere. */
export function hasRealParents(dir: string, path: string): boolean {
  return parentsOf(path).every((parent) => isFolder(under(dir, parent)));
}

export function makeRealParents(dir: string, path: string): void {
  for (const parent of parentsOf(path)) {
    const stats = lstatSync(under(dir, parent), { throwIfNoEntry: false });
    if (!stats) mkdirSync(under(dir, parent));
    else if (!stats.isDirectory())
      throw new RouseError(
        'invalid',
        `Cannot write ${fromRaw(path)}: ${fromRaw(parent)} is a link or a file, not a folder`,
      );
  }
}
