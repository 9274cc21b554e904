// Most folders of a warm workspace are as the last run found them, and reading them all is most of a sweep's time.
import { readdirSync, type Stats } from 'node:fs';
import { LRUCache } from 'lru-cache';
import { under } from '../git/raw-path.ts';

/** The names are joined, which takes a fraction of the memory. */
const listings = new LRUCache<string, { ino: number; ctimeMs: number; names: string }>({
  maxSize: 16 * 2 ** 20,
  sizeCalculation: ({ names }, path) => names.length + path.length,
});

/**
 * The raw names in a folder, with a `/` after those of folders. Any change to them moves the folder's ctime, which no
 * program can set back. `settled` is its stats, if that time is old enough for the next change to give another.
 */
export function listFolder(dir: string, path: string, settled?: Stats): string[] {
  const key = `${dir}/${path}`;
  const known = listings.get(key);
  if (known && known.ino === settled?.ino && known.ctimeMs === settled.ctimeMs)
    return known.names.split('\0');
  const names = readdirSync(under(dir, path), { withFileTypes: true, encoding: 'latin1' }).map((entry) =>
    entry.isDirectory() ? `${entry.name}/` : entry.name,
  );
  if (settled && names.length > 0)
    listings.set(key, { ino: settled.ino, ctimeMs: settled.ctimeMs, names: names.join('\0') });
  return names;
}
