import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Clone, CloneState } from './clone.ts';
import type { Git } from './git.ts';
import { contains, mergeRegardless } from './merge.ts';

const HALF_DONE = [
  'MERGE_HEAD',
  'MERGE_MSG',
  'MERGE_MODE',
  'CHERRY_PICK_HEAD',
  'REVERT_HEAD',
  'rebase-merge',
  'rebase-apply',
  'sequencer',
];

/**
 * git would record a nested repository as a pointer to a commit that exists nowhere else. Setting
 * its `.git` aside makes its files ordinary work. Declared submodules stay as they are.
 */
async function flattenNestedRepos(git: Git, clone: Clone): Promise<void> {
  const { dir, gitDir } = clone;
  const records = await git.list(['ls-files', '-z', '--stage', '--others', '--exclude-standard']);
  const untracked = records.filter((record) => record.endsWith('/'));
  let pointers = records
    .filter((record) => record.startsWith('160000 '))
    .map((record) => record.slice(record.indexOf('\t') + 1))
    .filter((path) => existsSync(join(dir, path, '.git')));
  if (pointers.length > 0) {
    const { stdout } = await git.attempt([
      'config',
      '-z',
      '--file',
      '.gitmodules',
      '--get-regexp',
      '\\.path$',
    ]);
    pointers = pointers.filter((path) => !stdout.includes(`\n${path}\0`));
  }
  if (untracked.length + pointers.length === 0) return;
  await git.text(['update-index', '--force-remove', '--', ...pointers]);
  for (const path of [...untracked, ...pointers]) {
    await rename(join(dir, path, '.git'), join(await mkdtemp(join(gitDir, 'nested-')), '.git'));
  }
  await flattenNestedRepos(git, clone);
}

function commitTree(git: Git, tree: string, parents: string[], message: string): Promise<string> {
  const args = ['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent])];
  return git.text(args, `${message.replaceAll('\0', '').trim()}\n`);
}

/** Commits the tree as it stands, concluding any merge. */
async function commitFiles(git: Git, clone: Clone, message: string): Promise<string> {
  await flattenNestedRepos(git, clone);
  await git.text(['add', '-A']);
  const tree = await git.text(['write-tree']);
  const current = await git.attempt(['rev-parse', 'HEAD', 'HEAD^{tree}']);
  const [head, headTree] = current.ok ? current.stdout.split('\n') : [];
  const merging = await readFile(join(clone.gitDir, 'MERGE_HEAD'), 'utf8').catch(() => '');
  if (head && tree === headTree && merging === '') return head;
  return commitTree(git, tree, `${head ?? ''} ${merging}`.trim().split(/\s+/).filter(Boolean), message);
}

/**
 * Makes a commit that the agent set aside (a stash, a side branch, one that it amended) part of the
 * history without applying it. That would undo other beads' work if the commit held some that `tip`
 * lacks, so such a commit is merged.
 */
async function keep(git: Git, tip: string, stray: string, base: string): Promise<string> {
  if (await contains(git, tip, stray)) return tip;
  const shared = await git.attempt(['merge-base', stray, base]);
  if (shared.ok && !(await contains(git, tip, shared.stdout)))
    return mergeRegardless(git, stray, 'Merge earlier work');
  const kept = await commitTree(
    git,
    `${tip}^{tree}`,
    [tip, stray],
    'Keep work that was set aside, without applying it',
  );
  await git.text(['update-ref', 'HEAD', kept]);
  return kept;
}

/**
 * Leaves the clone clean, on `branch`, at a commit that holds the files as the agent left them and
 * descends from every commit that it made and from what was pushed before.
 */
export async function commitWork(
  clone: Clone,
  branch: string,
  state: CloneState,
  message: string,
): Promise<string> {
  const git = clone.git();
  const ref = `refs/heads/${branch}`;
  let tip = await commitFiles(git, clone, message);

  const format = '--format=%(refname) %(objectname)';
  const unmerged = await git.text(['for-each-ref', format, `--no-merged=${tip}`, 'refs/heads', 'refs/stash']);
  const strays = new Map(
    unmerged
      .split('\n')
      .filter(Boolean)
      .map((row) => row.split(' ') as [string, string]),
  );
  // Detached until all is gathered, so that a crash never leaves the branch without its own commits.
  await git.text(['update-ref', '--no-deref', 'HEAD', tip]);
  await Promise.all(HALF_DONE.map((name) => rm(join(clone.gitDir, name), { recursive: true, force: true })));

  const leftOnBranch = strays.get(ref);
  if (leftOnBranch) tip = await mergeRegardless(git, leftOnBranch, `Merge what was left on ${branch}`);
  const stashes = strays.has('refs/stash')
    ? (await git.text(['rev-list', '-g', 'refs/stash'])).split('\n')
    : [];
  for (const stray of new Set([...strays.values(), ...stashes, ...(state.pushed ? [state.pushed] : [])])) {
    tip = await keep(git, tip, stray, state.base);
  }
  await git.text(['checkout', '-q', '-B', branch]);
  return tip;
}
