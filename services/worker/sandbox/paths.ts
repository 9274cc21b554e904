import { readlinkSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { statsOf } from '../git/raw-path.ts';

const MAX_LINKS = 40;

/** True also for the folder itself. */
export function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

export interface Link {
  path: string;
  target: string;
}

export interface Traced {
  /** The path with no link in it. Its end need not exist. */
  real: string;
  /** The links that lead there, which a sandbox needs as well. */
  links: Link[];
  kind: 'folder' | 'file' | 'missing';
}

/** Like `realpath`, but it also tells the way that it took. `path` is absolute. */
export function trace(path: string): Traced {
  const [rest, links] = [path.split('/'), [] as Link[]];
  let real = '/';
  let kind: Traced['kind'] = 'folder';
  for (let name; (name = rest.shift()) !== undefined;) {
    if (name === '' || name === '.') continue;
    const next: string = join(real, name);
    const stats = statsOf(next);
    if (!stats) return { real: join(next, ...rest), links, kind: 'missing' };
    if (stats.isSymbolicLink()) {
      const target = readlinkSync(next);
      if (links.push({ path: next, target }) > MAX_LINKS) return { real: next, links, kind: 'missing' };
      rest.unshift(...target.split('/'));
      real = isAbsolute(target) ? '/' : dirname(next);
    } else [real, kind] = [next, stats.isDirectory() ? 'folder' : 'file'];
  }
  return { real, links, kind };
}
