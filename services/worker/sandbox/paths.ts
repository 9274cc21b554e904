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

/** What is at a path: a link's target, or else its kind. */
type Found = { target: string } | { kind: Traced['kind'] };

/** Set during `withOneLookAtEachPath`. */
let remembered: Map<string, Found> | undefined;

function lookAt(path: string): Found {
  const stats = statsOf(path);
  if (stats?.isSymbolicLink()) return { target: readlinkSync(path) };
  return { kind: !stats ? 'missing' : stats.isDirectory() ? 'folder' : 'file' };
}

/** For `work` that traces hundreds of paths through the same few folders. It must not wait, nor change any file. */
export function withOneLookAtEachPath<T>(work: () => T): T {
  remembered = new Map();
  try {
    return work();
  } finally {
    remembered = undefined;
  }
}

/** Like `realpath`, but it also tells the way that it took. `path` is absolute. */
export function trace(path: string): Traced {
  const [rest, links] = [path.split('/'), [] as Link[]];
  let real = '/';
  let kind: Traced['kind'] = 'folder';
  for (let name; (name = rest.shift()) !== undefined;) {
    if (name === '' || name === '.') continue;
    const next: string = join(real, name);
    const found = remembered?.getOrInsertComputed(next, lookAt) ?? lookAt(next);
    if ('target' in found) {
      const { target } = found;
      if (links.push({ path: next, target }) > MAX_LINKS) return { real: next, links, kind: 'missing' };
      rest.unshift(...target.split('/'));
      real = isAbsolute(target) ? '/' : dirname(next);
    } else if (found.kind === 'missing') return { real: join(next, ...rest), links, kind: 'missing' };
    else [real, kind] = [next, found.kind];
  }
  return { real, links, kind };
}
