import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { beadBranch } from '../../services/worker/git/branch-names.ts';
import { Checkout, type CheckoutOptions } from '../../services/worker/git/checkout.ts';
import { topLevel } from '../../services/worker/git/top-level.ts';
import { Masker } from '../../services/worker/process/mask.ts';
import { scratch } from './scratch.ts';

const MERGE = 'rouse/integration';
const SECRET = 'sk-canary-12345';
const masker = new Masker({ TOKEN: SECRET });

/** A user's repository, and ways to act in it as the user and as agents. */
function project(setUp = 'echo one > a; git add -A; git commit -qm first', init = '') {
  const root = scratch();
  const repo = join(root, 'my repo');
  const env = { PATH: process.env.PATH, HOME: root, GIT_CONFIG_NOSYSTEM: '1' };
  const shell = (cwd: string) => (script: string) =>
    execFileSync('sh', ['-ec', script], { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim();
  writeFileSync(join(root, '.gitconfig'), '[user]\nname = User\nemail = user@example.com\n');
  mkdirSync(repo);
  const user = shell(repo);
  user(`git init -qb main ${init}; ${setUp}`);

  let runs = 0;
  async function start(beadId: string, overrides: Partial<CheckoutOptions> = {}) {
    const dir = join(root, `run${runs++}`);
    const options = { repo, merge: MERGE, beadId, dir, actor: 'dev-agent', env, ...overrides };
    const checkout = await Checkout.create(options);
    return { checkout, options, agent: shell(options.dir), save: () => checkout.save('Work', masker) };
  }
  async function finish(beadId: string, script: string, overrides: Partial<CheckoutOptions> = {}) {
    const run = await start(beadId, overrides);
    run.agent(script);
    await run.save();
    expect((await run.checkout.mergeLatest()).conflicts).toEqual([]);
    expect(await run.checkout.land()).toBe('landed');
  }
  const files = (ref: string) => user(`git ls-tree -r --name-only ${ref}`).split('\n');
  return { root, repo, env, user, start, finish, files };
}

test("work lands with no hook run, and the user's checkout stays as it was", async () => {
  const { root, repo, env, user, start, files } = project();
  user('echo staged > s; git add s; echo edited > a');
  const index = readFileSync(join(repo, '.git/index'));
  user('git config --global core.hooksPath "$HOME/hooks"; mkdir "$HOME/hooks"');
  for (const hook of [
    'pre-receive',
    'reference-transaction',
    'post-checkout',
    'pre-push',
    'post-index-change',
  ]) {
    writeFileSync(join(root, 'hooks', hook), `#!/bin/sh\ntouch ${root}/hooked\n`, { mode: 0o755 });
  }

  const { checkout, agent, save } = await start('b-1', {
    env: { ...env, GIT_INDEX_FILE: join(repo, '.git/index') },
  });
  expect(agent('git remote; git branch --show-current; cat a')).toBe('rouse/beads/b-1\none');
  agent('echo two > b');
  const { commit, diff } = await save();
  expect(diff).toContain('+two');
  expect(await checkout.mergeLatest()).toEqual({ conflicts: [], changed: false });
  agent('echo report > from-verify');
  expect([await checkout.land(), await checkout.land()]).toEqual(['landed', 'landed']);

  expect(user(`git log -1 --format='%H %an' ${MERGE}`)).toBe(`${commit} dev-agent`);
  expect(files(MERGE)).toEqual(['a', 'b']);
  expect(readFileSync(join(repo, '.git/index'))).toEqual(index);
  expect(user('cat a; git log --format=%s')).toBe('edited\nfirst');
  expect(existsSync(join(root, 'hooked'))).toBe(false);
});

test('no work pushes no branch', async () => {
  const { user, start } = project();
  expect((await (await start('b-1', { merge: undefined })).save()).diff).toBe('');
  expect(user('git branch')).toBe('* main');
});

test.each([
  ['a first commit', undefined],
  ['no commits', ':'],
])('beads that race on a repository with %s all land', async (_, setUp) => {
  const { start, files } = project(setUp);
  const runs = await Promise.all(['x', 'y', 'z'].map((id) => start(id)));
  for (const { agent, options, save, checkout } of runs) {
    agent(`echo work > ${options.beadId}`);
    await save();
    await checkout.mergeLatest();
    agent('echo report > from-verify; git add -A; git commit -qm report');
  }
  const first = await Promise.all(runs.map(({ checkout }) => checkout.land()));
  expect(first.toSorted()).toEqual(['landed', 'moved', 'moved']);
  for (const { checkout } of runs) {
    await checkout.mergeLatest();
    expect(await checkout.land()).toBe('landed');
  }
  expect(files(MERGE).filter((name) => name !== 'a')).toEqual(['x', 'y', 'z']);
});

test('a conflict goes back to the agent until it is resolved', async () => {
  const { user, start, finish } = project();
  const first = await start('b-1');
  first.agent('echo mine > a');
  await first.save();
  await finish('b-2', 'echo theirs > a');
  expect((await first.checkout.mergeLatest()).conflicts).toEqual(['a']);
  await expect(first.checkout.land()).rejects.toMatchObject({ code: 'conflict' });

  const idle = await start('b-1');
  expect(idle.checkout.conflicts).toEqual(['a']);
  await idle.save();
  expect((await idle.checkout.mergeLatest()).conflicts).toEqual(['a']);
  expect((await start('b-1')).checkout.conflicts).toEqual(['a']);

  await finish('b-1', 'echo both > a; printf "Heading\\n=======\\n" > doc');
  expect(user(`git show ${MERGE}:a`)).toBe('both');
});

test.each([
  [
    'switched branch',
    'touch x; git add x; git commit -qm x; git checkout -qb other HEAD~; touch y',
    ['x', 'y'],
  ],
  ['started an orphan', 'git checkout -q --orphan other; touch x', ['x']],
  ['left a nested repository', 'git init -q n; git init -q n/m; touch n/x n/m/y', ['n/m/y', 'n/x']],
  [
    'staged a nested one',
    'git init -q n; cd n; touch x; git add x; git commit -qm x; cd ..; git add n',
    ['n/x'],
  ],
  ['was killed in git', 'touch x .git/index.lock .git/HEAD.lock', ['x']],
  [
    'left a rebase half-done',
    'git branch o; echo 1 > a; git commit -qam 1; touch x; git add x; git commit -qm x; git checkout -q o; ' +
      'echo 2 > a; git commit -qam 2; git checkout -q -; git rebase o || true',
    ['x'],
  ],
])('saves the work of an agent that %s', async (_, script, added) => {
  const { start, files } = project();
  const { agent, save, checkout } = await start('b-1');
  agent(script);
  await save();
  expect(files(checkout.branch)).toEqual(['a', ...added]);
  expect(agent('git status --porcelain; git branch --show-current')).toBe(checkout.branch);
});

test('stashed, amended and concurrent commits all stay in the history', async () => {
  const { user, start, files } = project();
  const first = await start('b-1');
  first.agent('touch x');
  await first.save();
  const second = await start('b-1');
  first.agent('touch late');
  const { commit } = await first.save();
  second.agent('echo stashed > a; git stash -q; git mv x y; git commit -q --amend -m again');
  await second.save();
  expect(files('rouse/beads/b-1')).toEqual(['a', 'late', 'y']);
  expect(user('git rev-list rouse/beads/b-1')).toContain(commit);
  expect(user('git log -p -m rouse/beads/b-1')).toContain('+stashed');
});

test('no secret is pushed, in a file, a name, a message or an earlier commit', async () => {
  const { user, start, files } = project();
  const { agent, checkout } = await start('b-1');
  agent(`echo ${SECRET} > gone; git add -A; git commit -qm "use ${SECRET}"; rm gone`);
  agent(`mkdir d; seq 99999 > d/big; echo key=${SECRET} > d/env; touch ${SECRET}`);
  const { diff } = await checkout.save(`Done with ${SECRET}`, masker);
  expect(diff).toContain('+key=[masked TOKEN]');
  expect(user('git fsck; git cat-file --batch-all-objects --batch')).not.toContain(SECRET);
  expect(files(checkout.branch)).toEqual(['[masked TOKEN]', 'a', 'd/big', 'd/env']);
  expect(agent('cat d/env')).toBe('key=[masked TOKEN]');
});

test('a granted value that a file held already is left in it', async () => {
  const { user, finish } = project(`echo ${SECRET} > a; git add a; git commit -qm first`);
  await finish('b-1', 'echo more >> a');
  expect(user(`git show ${MERGE}:a`)).toBe(`${SECRET}\nmore`);
});

test('a long diff is cut, and a cancelled run is still saved', async () => {
  const cancel = new AbortController();
  const { agent, save } = await project().start('b-1', { signal: cancel.signal });
  agent('seq 900000 > big');
  cancel.abort();
  const { diff } = await save();
  expect(Buffer.byteLength(diff)).toBe(4 * 1024 * 1024);
  expect(diff.slice(-80)).toContain('The diff is cut here');
});

test('a branch that is checked out in any worktree is not moved', async () => {
  const { user, start } = project();
  const refusal = { code: 'unavailable', message: expect.stringContaining('git switch --detach') };
  await expect(start('b-0', { merge: 'main' })).rejects.toMatchObject(refusal);
  const { agent, save, checkout } = await start('b-1');
  agent('touch x');
  await save();
  await checkout.mergeLatest();
  user(`git config receive.denyCurrentBranch updateInstead; git worktree add -q ../look ${MERGE}`);
  await expect(checkout.land()).rejects.toMatchObject(refusal);
  user('git -C ../look switch -q --detach');
  expect(await checkout.land()).toBe('landed');
});

test('reopening saves what a crashed run left, and takes no half-made checkout for work', async () => {
  const { start, files } = project();
  const crashed = await start('b-1');
  crashed.agent('touch x .git/index.lock');
  await (await Checkout.reopen(crashed.options)).save('Work', masker);
  expect(files('rouse/beads/b-1')).toEqual(['a', 'x']);

  for (const damage of [
    'mv .git/rouse.json .git/rouse-unfinished; rm a',
    'rm -rf a .git/*',
    'rm -rf "$PWD"',
  ]) {
    const { agent, options } = await start('b-2');
    agent(damage);
    expect((await (await Checkout.reopen(options)).save('Work', masker)).diff).toBe('');
  }
});

test('a checkout that lost its .git keeps its files, and is not taken for the repository around it', async () => {
  const { repo, user, start } = project();
  const { agent, save, options } = await start('b-1', { dir: join(repo, 'inside') });
  agent('rm -rf .git; touch x');
  await expect(save()).rejects.toThrow(/files are still there/);
  await expect(Checkout.reopen(options)).rejects.toThrow(/files are still there/);
  expect(user('git status --porcelain; ls inside')).toBe('?? inside/\na\nx');
});

test('works on a repository at a URL', async () => {
  const { root, user, finish, files } = project();
  user(`git config --global url."${root}/".insteadOf https://git.invalid/`);
  const repo = 'https://git.invalid/my repo';
  await finish('b-1', 'touch x', { repo });
  await finish('b-2', 'cp x y; ! grep -r git.invalid .git', { repo });
  expect(files(MERGE)).toEqual(['a', 'x', 'y']);
});

test('works on bare, shallow and SHA-256 repositories', async () => {
  const { root, user, finish } = project();
  user('git commit -q --allow-empty -m second; git clone -q --bare --depth 1 "file://$PWD" ../bare');
  await finish('b-1', 'touch x; git log', { repo: join(root, 'bare'), merge: 'main' });
  expect(user('git -C ../bare ls-tree --name-only main')).toBe('a\nx');
  const modern = project(undefined, '--object-format=sha256');
  await modern.finish('b-1', 'touch x');
  expect(modern.files(MERGE)).toEqual(['a', 'x']);
});

test.runIf(process.getuid?.() === 0)("another user's repository stays that user's", async () => {
  const { user, finish } = project();
  user('chown -R 1234:1234 .');
  await finish('b-1', 'touch x');
  expect(user(`find . ! -user 1234; git --git-dir=.git ls-tree --name-only ${MERGE}`)).toBe('a\nx');
});

test('every id has a branch name that git accepts', () => {
  expect(beadBranch('shop-a1b2.1')).toBe('rouse/beads/shop-a1b2.1');
  const unit = fc.constantFrom('.', '.lock', '/', '@{', '~', ' ', 'é', 'a', '%', 'x'.repeat(99));
  fc.assert(
    fc.property(fc.string({ unit, minLength: 1, maxLength: 4 }), (id) => {
      const name = beadBranch(id);
      expect(execFileSync('git', ['check-ref-format', '--normalize', name]).toString()).toBe(`${name}\n`);
    }),
    { seed: 1, numRuns: 60 },
  );
});

test('topLevel finds the root of a work tree, and nothing outside one', async () => {
  const { root, repo, user } = project();
  user('mkdir sub');
  expect([await topLevel(join(repo, 'sub')), await topLevel(root)]).toEqual([repo, undefined]);
});
