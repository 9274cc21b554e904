// Finds the work that people have brought into `base` without its commits: by squash, rebase or cherry-pick.
import type { Git } from '../git/git.ts';
import { quickMerge } from './check-workspace.ts';
import type { Commit, Divergence } from './divergence.ts';

const RUN_TRAILERS = /^\s*Run: (run_\w+)\s*$/gm;
const runsNamedBy = ({ message }: Commit): string[] =>
  [...message.matchAll(RUN_TRAILERS)].map(([, id = '']) => id);

async function filesOf(git: Git, commits: Commit[]): Promise<Map<string, Set<string>>> {
  const ids = new Set(commits.map(({ id }) => id));
  const listing = await git.text(
    ['diff-tree', '--stdin', '-r', '-z', '--name-only', '--no-renames'],
    `${[...ids].join('\n')}\n`,
  );
  const files = new Map<string, Set<string>>();
  let current = new Set<string>();
  for (const word of listing.split('\0').filter(Boolean)) {
    if (ids.has(word)) files.set(word, (current = new Set()));
    else current.add(word);
  }
  return files;
}

/** Whether the change from `from` to `to` is already in `commit`. */
async function holds(git: Git, commit: string, from: string, to: string): Promise<boolean> {
  const tree = await quickMerge(git, { base: from, ours: commit, theirs: to });
  return tree !== undefined && tree === (await git.text(['rev-parse', `${commit}^{tree}`]));
}

/** Maps each pending commit that `base` has taken to the commit that took it. Later edits there make no difference. */
export async function findTakenWork(git: Git, { pending, theirs }: Divergence): Promise<Map<string, string>> {
  const taken = new Map<string, string>();
  // Git's own messages for all three keep the trailers, which tell even if the change was edited on the way.
  const takerOfRun = new Map(
    theirs.flatMap((commit) => runsNamedBy(commit).map((runId) => [runId, commit.id] as const)),
  );
  for (const commit of pending) {
    const by = takerOfRun.get(runsNamedBy(commit).at(-1) ?? '');
    if (by) taken.set(commit.id, by);
  }
  if (taken.size === pending.length || theirs.length === 0) return taken;

  const files = await filesOf(git, [...pending, ...theirs]);
  for (const [index, { id, parents }] of [...pending.entries()].reverse()) {
    const changed = [...(files.get(id) ?? [])];
    const suspects = theirs.filter(
      (other) => changed.length > 0 && changed.every((file) => files.get(other.id)?.has(file)),
    );
    for (const { id: by } of suspects) {
      if (taken.has(id)) break;
      const fork = await git.attempt(['merge-base', id, by]);
      const isSquash = fork.ok && (await holds(git, by, fork.stdout, id));
      const found = isSquash
        ? pending.slice(0, index + 1)
        : (await holds(git, by, parents[0] ?? id, id))
          ? pending.slice(index, index + 1)
          : [];
      for (const commit of found) if (!taken.has(commit.id)) taken.set(commit.id, by);
    }
  }
  return taken;
}
