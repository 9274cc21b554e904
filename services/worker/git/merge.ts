import { unique } from '../../../shared/support/lists.ts';
import { gitFailure, type Git } from './git.ts';

/** Whether `commit` is `descendant` or lies in its history. False for a commit that this host does not have. */
export async function isAncestor(git: Git, commit: string, descendant: string): Promise<boolean> {
  return commit === descendant || (await git.attempt(['merge-base', '--is-ancestor', commit, descendant])).ok;
}

export function commitTree(git: Git, tree: string, parents: string[], message: string): Promise<string> {
  const args = ['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent])];
  return git.text(args, `${message.replaceAll('\0', '').trim()}\n`);
}

/** Runs a command that merges into the work tree, and returns the files that conflict, which stay there. */
async function conflictsOf(git: Git, args: string[]): Promise<string[]> {
  const { ok, stdout, stderr } = await git.attempt(args);
  if (ok) return [];
  const unmerged = await git.list(['ls-files', '-z', '--unmerged']);
  if (unmerged.length === 0) throw gitFailure(args, `${stdout}\n${stderr}`);
  return unique(unmerged.map((record) => record.slice(record.indexOf('\t') + 1)));
}

/** Merges into HEAD, and returns the files that conflict. */
export function merge(git: Git, commit: string, message: string): Promise<string[]> {
  const options = [
    '--ff',
    '--commit',
    '--no-squash',
    '--no-verify-signatures',
    '--allow-unrelated-histories',
  ];
  return conflictsOf(git, ['merge', '-q', ...options, '-m', message, commit]);
}

/**
 * Applies the difference between `base` and `commit`, and nothing else of their history, to the index
 * and the work tree, by a three-way merge. It commits nothing, and returns the files that conflict.
 */
export async function applyChange(git: Git, base: string, commit: string, label: string): Promise<string[]> {
  const change = await commitTree(git, `${commit}^{tree}`, [base], label);
  return conflictsOf(git, ['cherry-pick', '--no-commit', change]);
}

/** Merges into HEAD and commits even a conflict, whose markers keep the result from landing. */
export async function mergeRegardless(git: Git, commit: string, message: string): Promise<string> {
  if ((await merge(git, commit, message)).length > 0) {
    await git.text(['add', '-u']);
    await git.text(['commit', '-q', '-m', message]);
  }
  return git.text(['rev-parse', 'HEAD']);
}

/** The files in which `commit` has conflict markers that `base` lacks. */
export async function filesWithMarkers(git: Git, base: string, commit: string): Promise<string[]> {
  const diff = ['diff', '--no-ext-diff', '--no-textconv', '--no-color', '-G^(<{7}|>{7}) ', base, commit];
  const suspects = await git.list([...diff, '--name-only', '-z']);
  if (suspects.length === 0) return [];
  // The search also finds removed markers. The check does not, and it heeds `conflict-marker-size`,
  // by which a repository exempts files that are meant to hold markers.
  const { stdout } = await git.attempt([...diff, '--check']);
  const flagged = new Set(
    stdout.split('\n').map((line) => /^(.*):\d+: leftover conflict marker$/.exec(line)?.[1]),
  );
  return suspects.filter((path) => flagged.has(path.slice(path.lastIndexOf('\n') + 1)));
}
