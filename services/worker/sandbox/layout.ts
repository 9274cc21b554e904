// Works out what a confined program sees. It starts from an empty folder, so what nothing names is not there.
import { dirname } from 'node:path';
import { isInside, trace, type Link, type Traced } from './paths.ts';

/** The rule for the longest path decides. Between rules for one path, the later field here wins. */
export interface PathRules {
  /** Readable, on Rouse's own guess that a program needs it. */
  tools: string[];
  /** The user's own folders, which no guess may open whole. */
  personal: string[];
  read: string[];
  write: string[];
  /** Folders of Rouse's that appear, writable, in the place of a program's own. */
  moved: { from: string; to: string }[];
  /** Closed even if the map opens a folder above. */
  secret: string[];
}

export interface Mount {
  path: string;
  /** `hidden`: covered by an empty folder, or by a file that cannot be opened. */
  access: 'read' | 'write' | 'hidden';
  source: string;
  isFolder: boolean;
}

export interface Layout {
  /** Parents come before what is in them. */
  mounts: Mount[];
  /** To be made in the program's own folder. */
  links: Link[];
  /** For a sandbox that starts from the host's whole tree, and so must be told all that is closed. */
  closed: string[];
  /** Whether the program finds its own empty folder at this real path, and nothing of the host's. */
  isOwn(path: string): boolean;
}

type Rule = Traced & Pick<Mount, 'access' | 'source'>;

function rulesFor(paths: string[], access: Mount['access']): Rule[] {
  return paths.map(trace).map((traced) => ({ ...traced, access, source: traced.real }));
}

/**
 * A program could rename a writable folder above a hidden path, and put its own files in that path's place.
 * A mount point cannot be renamed, so each such folder is mounted on itself.
 */
function withPinnedFolders(mounts: Mount[]): Mount[] {
  const pinned = new Set<string>();
  for (const { path } of mounts.filter(({ access }) => access === 'hidden')) {
    for (let folder = dirname(path); folder !== '/'; folder = dirname(folder)) {
      const outer = mounts.findLast((mount) => isInside(folder, mount.path));
      if (outer?.access === 'write' && outer.source === outer.path && outer.path !== folder)
        pinned.add(folder);
    }
  }
  const pins = [...pinned].map((path): Mount => ({ path, access: 'write', source: path, isFolder: true }));
  return [...mounts, ...pins].sort((a, b) => a.path.length - b.path.length);
}

export function layOut({ tools, personal, read, write, moved, secret }: PathRules): Layout {
  const writable = [
    ...rulesFor(write, 'write'),
    ...moved.map(({ from, to }): Rule => ({ ...trace(to), kind: 'folder', access: 'write', source: from })),
  ];
  const isWritable = (path: string): boolean =>
    writable.some(({ source }) => path !== source && isInside(path, source));
  // A confined program may have made any link in a writable folder, so no guess follows one.
  const guessed = rulesFor(tools, 'read').filter(
    ({ real, links }) => !isWritable(real) && !links.some(({ path }) => isWritable(path)),
  );
  const rules = [
    ...guessed,
    ...rulesFor(personal, 'hidden'),
    ...rulesFor(read, 'read'),
    ...writable,
    ...rulesFor(secret, 'hidden'),
  ].filter(({ kind }) => kind !== 'missing');

  const mounts: Mount[] = [];
  const accessAt = (path: string): Mount['access'] =>
    mounts.findLast((mount) => isInside(path, mount.path))?.access ?? 'hidden';
  const winners = [...new Map(rules.map((rule) => [rule.real, rule])).values()];
  for (const { real, access, source, kind } of winners.sort((a, b) => a.real.length - b.real.length))
    if (access !== accessAt(real) || source !== real)
      mounts.push({ path: real, access, source, isFolder: kind === 'folder' });

  const isOwn = (path: string): boolean => accessAt(path) === 'hidden';
  const links = new Map(rules.flatMap((rule) => rule.links.map((link) => [link.path, link])));
  const closed = winners.flatMap(({ access, real }) => (access === 'hidden' && real !== '/' ? real : []));
  return {
    mounts: withPinnedFolders(mounts),
    closed,
    links: [...links.values()].filter(({ path }) => isOwn(path)),
    isOwn,
  };
}
