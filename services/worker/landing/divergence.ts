// How the merge branch and `base` differ, read from their commits.
import { LRUCache } from 'lru-cache';
import type { Git } from '../git/git.ts';

export interface Commit {
  id: string;
  parents: string[];
  /** Rouse or one of its agents made it. */
  isRouses: boolean;
  message: string;
}

export interface Divergence {
  /** The commits that only the merge branch has, and those that only `base` has. Parents come first. */
  own: Commit[];
  theirs: Commit[];
  /** Those of `own` whose change `base` lacks. */
  pending: Commit[];
  /** Commits that the merge branch has dropped after `base` did, and that `base` has again. Parents come first. */
  restored: string[];
}

/**
 * A squash or a cherry-pick gives `base` a change without its commit. When Rouse follows that, its merge says so in
 * a trailer, which holds for as long as `base` has the commit that took the change.
 */
export const takenTrailer = (commit: string, by: string): string => `Taken: ${commit} by ${by}`;
/** A commit that was followed, and that its author has since amended or removed. */
export const droppedTrailer = (commit: string): string => `Dropped: ${commit}`;
/** A dropped commit that its author has brought back, as by undoing a rebase. */
export const restoredTrailer = (commit: string): string => `Restored: ${commit}`;
const TRAILER = /^(Taken|Dropped|Restored): (\w+)(?: by (\w+))?$/gm;

/** Every run and check asks, and mostly about the same two commits. */
const known = new LRUCache<string, Divergence>({ max: 8 });

export async function readDivergence(git: Git, base: string, tip: string): Promise<Divergence> {
  const key = [git.cwd, base, tip].join();
  const divergence = known.get(key) ?? (await compare(git, base, tip));
  known.set(key, divergence);
  return divergence;
}

async function compare(git: Git, base: string, tip: string): Promise<Divergence> {
  const format = ['--format=%m %ce %H %P%n%B', '--no-show-signature', '--no-notes', '--encoding=UTF-8'];
  const records =
    base === tip
      ? []
      : await git.list(['log', '-z', '--topo-order', '--reverse', ...format, `${base}...${tip}`, '--']);
  const [own, theirs]: [Commit[], Commit[]] = [[], []];
  for (const record of records) {
    const [, side, email = '', ids = '', message = ''] =
      /^([<>]) (.*?) ((?:[0-9a-f]{40,64} ?)+)\n([^]*)/.exec(record) ?? [];
    const [id = '', ...parents] = ids.trim().split(' ');
    (side === '<' ? theirs : own).push({ id, parents, message, isRouses: email.endsWith('@rouse.invalid') });
  }

  const ownIds = new Set(own.map(({ id }) => id));
  const marks = own.flatMap(({ isRouses, parents, message }) =>
    isRouses && parents.length > 1 ? [...message.matchAll(TRAILER)] : [],
  );
  const dropped = new Set<string>();
  for (const [, kind, commit = ''] of marks)
    if (kind !== 'Taken') dropped[kind === 'Dropped' ? 'add' : 'delete'](commit);
  const taken = new Set(marks.flatMap(([, , commit = '', by]) => (by && !ownIds.has(by) ? commit : [])));
  // These are former commits of `base` that had brought work over from the merge branch, so they add nothing to it.
  const takers = new Set(marks.flatMap(([, , , by]) => by ?? []));
  const pending = own.filter(
    ({ id, parents }) => parents.length === 1 && !dropped.has(id) && !taken.has(id) && !takers.has(id),
  );
  return { own, theirs, pending, restored: [...dropped].filter((id) => !ownIds.has(id)) };
}

const BEAD_TRAILERS = /\n(Bead|Reverts): (.+)\nRun: \w+\s*$/;
const MAX_BEADS_NAMED = 100;

/** The beads whose work `base` lacks after these changes, the newest first. One that was reverted has none. */
export function beadsAfter(
  changes: { beadId: string; reverts?: unknown }[],
  before: string[] = [],
): string[] {
  const ids = new Set(before.toReversed());
  for (const { beadId, reverts } of changes) {
    ids.delete(beadId);
    if (!reverts) ids.add(beadId);
  }
  return [...ids].reverse().slice(0, MAX_BEADS_NAMED);
}

/** Those beads, as the pending commits name them. */
export function pendingBeads({ pending }: Divergence): { beadId: string; title: string }[] {
  const changes = pending.flatMap(({ message }) => {
    const [, trailer, beadId] = BEAD_TRAILERS.exec(message) ?? [];
    return beadId
      ? { beadId, title: message.slice(0, message.indexOf('\n')), reverts: trailer === 'Reverts' }
      : [];
  });
  const titles = new Map(changes.map(({ beadId, title }) => [beadId, title]));
  return beadsAfter(changes).map((beadId) => ({ beadId, title: titles.get(beadId) ?? '' }));
}
