import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { beadBranch } from '../../services/worker/git/branch-names.ts';
import { BeadFault } from '../../services/worker/workspace/start-work.ts';
import { MERGE, project, SECRET } from './project.ts';

test("work is published with no hook run, and the user's checkout stays as it was", async () => {
  const { root, repo, user, land, files } = project();
  user('echo staged > s; git add s; echo edited > a; git tag v1');
  const index = readFileSync(join(repo, '.git/index'));
  user('git config --global core.hooksPath "$HOME/hooks"; mkdir "$HOME/hooks"');
  for (const hook of [
    'pre-receive',
    'reference-transaction',
    'post-checkout',
    'pre-commit',
    'post-index-change',
  ])
    writeFileSync(join(root, 'hooks', hook), `#!/bin/sh\ntouch ${root}/hooked\n`, { mode: 0o755 });

  const { commit, diff, printed } = await land(
    'b-1',
    'git remote; git branch --show-current; git describe --tags; cat a; echo two > b',
    {
      userEnv: { GIT_INDEX_FILE: join(repo, '.git/index') },
    },
  );
  expect(printed).toBe('rouse/beads/b-1\nv1\none');
  expect(diff).toContain('+two');
  expect(user(`git log -1 --format='%H %an' ${MERGE}`)).toBe(`${commit} dev-agent`);
  expect(files(MERGE)).toEqual(['a', 'b']);
  expect(readFileSync(join(repo, '.git/index'))).toEqual(index);
  expect(user('git fsck --no-dangling; cat a; git log --format=%s')).toBe('edited\nfirst');
  expect(existsSync(join(root, 'hooked'))).toBe(false);
});

test('no work pushes no branch, and a commit alone publishes nothing', async () => {
  const { user, run, start } = project();
  expect(await run('b-1', ':')).toMatchObject({ changed: false, diff: '' });
  const { agent, work } = await start('b-2');
  agent('touch x');
  expect((await work.commit('Work')).changed).toBe(true);
  expect(user('git branch')).toBe('* main');
});

test.each([
  ['a first commit', undefined],
  ['no commits', ':'],
])('of three that race to move a branch in a repository with %s, one does', async (_, setUp) => {
  const { start, user } = project(setUp);
  const runs = await Promise.all(['x', 'y', 'z'].map((id) => start(id)));
  const answers = await Promise.all(
    runs.map(async ({ agent, save, repository }, index) => {
      agent(`touch ${index}`);
      return repository.advance(MERGE, undefined, (await save()).commit);
    }),
  );
  expect(new Set(answers)).toEqual(new Set([user(`git rev-parse ${MERGE}`)]));
});

test('a conflict with the new tip is left for the agent, until it is resolved', async () => {
  const { user, run, land } = project();
  const { base: earlierBase } = await run('b-1', 'echo mine > a; touch own');
  const { commit: tip } = await land('b-2', 'echo theirs > a');
  const idle = await run('b-1', 'git status --porcelain', { earlierBase });
  expect(idle).toMatchObject({ conflicts: ['a'], markers: ['a'], base: tip, printed: 'UU a\nA  own' });

  const resolved = await land('b-1', 'echo both > a; printf "Heading\\n=======\\n" > doc', {
    earlierBase: tip,
  });
  expect(resolved).toMatchObject({ conflicts: ['a'], markers: [] });
  expect(user(`git show ${MERGE}:a ${MERGE}:own`)).toBe('both');
});

test("an agent that aborts the merge or resets undoes no other bead's work", async () => {
  const { run, land, files } = project();
  await run('b-1', 'echo mine > a');
  await run('b-3', 'touch own');
  await land('b-2', 'echo theirs > a; touch other');
  expect((await run('b-1', 'git merge --abort')).changed).toBe(false);
  expect(files((await run('b-3', 'git reset -q --hard HEAD^2; touch more')).commit)).toEqual([
    'a',
    'more',
    'other',
    'own',
  ]);
});

test('work that was dropped from the merge branch does not come back with a bead that started on it', async () => {
  const { user, run, land, files } = project();
  const { commit: earlierBase } = await land('bad', 'touch bad');
  await run('b-1', 'touch good');
  user(`git branch -f ${MERGE} main`);
  const { commit, base } = await run('b-1', ':', { earlierBase });
  expect([files(commit), base]).toEqual([['a', 'good'], user('git rev-parse main')]);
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

  ['forced an ignored file in', 'echo x > .git/info/exclude; touch x; git add -f x', ['x']],
  [
    'put a folder and a link in the place of each other',
    'mkdir d; touch d/x; git add d; rm -r d; ln -s /etc d',
    ['d'],
  ],
  ['removed its .git', 'rm -rf .git; touch x', ['x']],
  ['damaged its commits', 'touch x; git add x; git commit -qm x; rm -rf .git/objects/??', ['x']],
])('saves the work of an agent that %s', async (_, script, added) => {
  const { run, files } = project();
  expect(files((await run('b-1', script)).branch)).toEqual(['a', ...added]);
});

test('a file that the agent stopped tracking is taken out', async () => {
  const { run, files } = project();
  const { commit } = await run('b-1', 'echo a > .gitignore; git rm -q --cached a');
  expect(files(commit)).toEqual(['.gitignore']);
});

test("Rouse's git runs nothing that the agent has configured", async () => {
  const { root, user, run, land } = project();
  user(
    'git init -q ../lib; git -C ../lib commit -q --allow-empty -m lib; git submodule -q add ../lib; git commit -qm lib',
  );
  const configure = `git config filter.x.clean 'touch ${root}/ran; cat'; git config core.fsmonitor 'touch ${root}/ran'
    git config diff.external 'touch ${root}/ran'; echo '* filter=x' | tee .gitattributes > .git/info/attributes`;
  await run(
    'b-1',
    `(cd lib; ${configure}); git init -q n; (cd n; mkdir -p .git/info; ${configure}); ${configure}; echo two > a`,
  );
  await land('b-2', `touch b; git add b; git commit -qm b; ${configure}`);
  await run('b-1', ':');
  expect(existsSync(join(root, 'ran'))).toBe(false);
});

test('stashed, amended and concurrent commits all stay in the history', async () => {
  const { user, start, run, files } = project();
  await run('b-1', 'touch x');
  const second = await start('b-1');
  const { commit } = await run('b-1', 'touch late');
  second.agent('echo stashed > a; git stash -q; git mv x y; git commit -q --amend -m again');
  expect((await second.save()).commit).toBe(user('git rev-parse rouse/beads/b-1'));
  expect(files('rouse/beads/b-1')).toEqual(['a', 'late', 'y']);
  expect(user('git rev-list rouse/beads/b-1')).toContain(commit);
  expect(user('git log -p -m rouse/beads/b-1')).toContain('+stashed');
});

test('no secret is pushed or stored, in a file, a name, a message or an earlier commit', async () => {
  const { user, start, files } = project();
  const { agent, save, branch, repository } = await start('b-1');
  agent(`echo ${SECRET} > gone; git add -A; git commit -qm "use ${SECRET}"; rm gone`);
  agent(`mkdir d; seq 99999 > d/big; echo key=${SECRET} > d/env; touch ${SECRET}`);
  const { diff, masked } = await save(`Done with ${SECRET}`);
  expect([diff, masked]).toEqual([expect.stringContaining('+key=[masked TOKEN]'), true]);
  user('git fsck');
  expect(await repository.git.text(['cat-file', '--batch-all-objects', '--batch'])).not.toContain(SECRET);
  expect(files(branch)).toEqual(['[masked TOKEN]', 'a', 'd/big', 'd/env']);
});

test('a granted value that a file held already is left in it', async () => {
  const { user, land } = project(`echo ${SECRET} > a; git add a; git commit -qm first`);
  expect((await land('b-1', 'echo more >> a')).masked).toBe(false);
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

test('a branch that is checked out in any worktree, or locked, is not moved', async () => {
  const { user, run, start } = project();
  const { commit, base, repository } = await run('b-1', 'touch x');
  const refusal = { code: 'unavailable', message: expect.stringContaining('git switch --detach') };
  await expect(repository.advance('main', base, commit)).rejects.toMatchObject(refusal);
  user(`git worktree add -q -b ${MERGE} ../look`);
  await expect(repository.advance(MERGE, base, commit)).rejects.toMatchObject(refusal);
  user(`git -C ../look switch -q rouse/beads/b-1; touch .git/refs/heads/${MERGE}.lock`);
  await expect(start('b-1')).rejects.toBeInstanceOf(BeadFault);
  await expect(repository.advance(MERGE, base, commit)).rejects.toMatchObject({ code: 'unavailable' });
  user(`rm .git/refs/heads/${MERGE}.lock`);
  expect(await repository.advance(MERGE, base, commit)).toBe(commit);
});

test("a commit that was fetched from the user's remote, or made in a check's workspace, can be published", async () => {
  const { user, run, check, open, files } = project();
  user(
    'git clone -q . ../up; git remote add origin ../up; cd ../up; touch new; git add new; git commit -qm new',
  );
  const repository = await open();
  await repository.fetch('origin', ['+refs/heads/main:refs/remotes/origin/main']);
  const tip = await repository.git.text(['rev-parse', 'refs/remotes/origin/main']);
  const { commit } = await run('b-1', 'touch x');
  const { checkout } = await check(tip);
  await checkout.git.text(['merge', '-q', '-m', 'Merge', commit]);
  await repository.advance(MERGE, undefined, await checkout.git.text(['rev-parse', 'HEAD']));
  expect([files(MERGE), user('git fsck --no-dangling; git branch -r')]).toEqual([['a', 'new', 'x'], '']);
});

test('works on a repository at a URL, whose login the agent does not learn', async () => {
  const { root, user, land, files } = project();
  user(`git config --global url."${root}/".insteadOf https://me:dummy-login@git.invalid/`);
  const repo = 'https://me:dummy-login@git.invalid/my repo';
  await land('b-1', 'touch x', { repo });
  await land('b-2', 'cp x y; ! grep -r dummy-login "$HOME/work"', { repo });
  expect(files(MERGE)).toEqual(['a', 'x', 'y']);
});

test("tools in a workspace find the user's remote and its trunk, but cannot push to it", async () => {
  const { root, user, run } = project();
  user('git clone -q --bare . ../hub; git remote add origin ../hub; git fetch -q');
  const { printed } = await run(
    'b-1',
    'git remote get-url origin; git log --format=%s origin/main; ! git push origin HEAD',
  );
  expect([printed, user('git -C ../hub branch')]).toEqual([`${root}/hub\nfirst`, '* main']);
});

test('works on bare, shallow and SHA-256 repositories', async () => {
  const { root, user, land } = project();
  user('git commit -q --allow-empty -m second; git clone -q --bare --depth 1 "file://$PWD" ../bare');
  await land('b-1', 'touch x; git log', { repo: join(root, 'bare') });
  expect(user(`git -C ../bare ls-tree --name-only ${MERGE}`)).toBe('a\nx');
  const modern = project(undefined, '--object-format=sha256');
  await modern.land('b-1', 'touch x; git add x; git commit -qm x');
  expect(modern.files(MERGE)).toEqual(['a', 'x']);
});

test.runIf(process.getuid?.() === 0)("another user's repository stays that user's", async () => {
  const { user, land } = project();
  user('chown -R 1234:1234 .');
  await land('b-1', 'touch x');
  expect(user(`find . ! -user 1234; git --git-dir=.git ls-tree --name-only ${MERGE}`)).toBe('a\nx');
});

test('every id has a branch name that git accepts', async () => {
  expect(beadBranch('shop-a1b2.1')).toBe('rouse/beads/shop-a1b2.1');
  const unit = fc.constantFrom('.', '.lock', '/', '@{', '~', ' ', 'é', 'a', '%', 'x'.repeat(99));
  await fc.assert(
    fc.property(fc.string({ unit, minLength: 1, maxLength: 4 }), (id) => {
      const name = beadBranch(id);
      expect(execFileSync('git', ['check-ref-format', '--normalize', name]).toString()).toBe(`${name}\n`);
    }),
    { seed: 1, numRuns: 60 },
  );
});
