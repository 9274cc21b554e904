import { gitFailure, type Git } from './git.ts';

/** Whether `commit` is `descendant` or lies in its history. */
export async function contains(git: Git, descendant: string, commit: string): Promise<boolean> {
  return descendant === commit || (await git.text(['rev-list', '-1', commit, `^${descendant}`])) === '';
}

/** Merges into HEAD, and returns the files that conflict, which stay in the tree. */
export async function merge(git: Git, commit: string, message: string): Promise<string[]> {
  const options = [
    '--ff',
    '--commit',
    '--no-squash',
    '--no-verify-signatures',
    '--allow-unrelated-histories',
  ];
  const args = ['merge', '-q', ...options, '-m', message, commit];
  const { ok, stdout, stderr } = await git.attempt(args);
  if (ok) return [];
  const conflicts = await git.list(['diff', '--name-only', '-z', '--diff-filter=U']);
  if (conflicts.length === 0) throw gitFailure(args, `${stdout}\n${stderr}`);
  return conflicts;
}

/** Merges into HEAD and commits even a conflict, whose markers keep the result from landing. */
export async function mergeRegardless(git: Git, commit: string, message: string): Promise<string> {
  if ((await merge(git, commit, message)).length > 0) {
    await git.text(['add', '-A']);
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
