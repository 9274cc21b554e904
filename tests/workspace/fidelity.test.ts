// A workspace treats files as the user's own checkout does.
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import which from 'which';
import { startLfsServer } from './lfs-server.ts';
import { MERGE, project, SECRET } from './project.ts';

const COMMIT = 'git add -A; git commit -qm more';
const LFS = `git lfs install >/dev/null; git lfs track '*.bin' >/dev/null; echo old > old.bin; ${COMMIT}`;
const CRYPT = `git-crypt init; echo 'vault/** filter=git-crypt diff=git-crypt' > .gitattributes; mkdir vault; echo hush > vault/old; ${COMMIT}`;

/** A bare copy that is reached through a stand-in for ssh, which insists on the user's SSH agent and proxy. */
function overSsh({ root, user }: ReturnType<typeof project>) {
  user('git clone -q --bare . ../hub.git');
  const script = `#!/bin/sh\n[ "$SSH_AUTH_SOCK $HTTPS_PROXY" = 'agent proxy' ] || exit 255\nexec sh -c "$2"\n`;
  writeFileSync(join(root, 'ssh'), script, { mode: 0o755 });
  const userEnv = {
    GIT_SSH_COMMAND: join(root, 'ssh'),
    GIT_SSH_VARIANT: 'simple',
    SSH_AUTH_SOCK: 'agent',
    HTTPS_PROXY: 'proxy',
  };
  return { repo: `git@hub.invalid:${root}/hub.git`, userEnv };
}

describe('Git LFS', () => {
  test('the agent and the check see content, and the user gets what the agent added', async () => {
    const { user, land, check } = project(LFS);
    const { printed, commit } = await land(
      'b-1',
      `cat old.bin; echo draft > new.bin; ${COMMIT}; echo new > new.bin`,
    );
    expect([printed, user(`git show ${MERGE}:new.bin`)]).toEqual([
      'old',
      expect.stringContaining('oid sha256:'),
    ]);
    expect((await check(commit)).shell('cat new.bin; git status --porcelain')).toBe('new');
    expect(user(`git merge -q ${MERGE}; cat new.bin; git checkout -q HEAD~; cat new.bin`)).toBe('new\ndraft');
  });

  test('content comes from and goes to the server of a URL', async () => {
    const all = project(LFS);
    const server = await startLfsServer(['old\n']);
    all.user(`git config -f .lfsconfig lfs.url ${server.url}; ${COMMIT}`);
    const { printed } = await all.land('b-1', 'cat old.bin; echo new > new.bin', overSsh(all));
    expect([printed, server.contents()]).toEqual(['old', ['old\n', 'new\n']]);
  });

  test('a secret in the content is masked, and never reaches the user', async () => {
    const { user, land } = project(LFS);
    expect((await land('b-1', `echo key=${SECRET} > new.bin`)).masked).toBe(true);
    expect(user(`git merge -q ${MERGE}; cat new.bin; ! grep -r ${SECRET} .git/lfs ../work/*/*/store`)).toBe(
      'key=[masked TOKEN]',
    );
  });

  test('is refused where git-lfs is not installed', async () => {
    const { root, start } = project(`echo '*.bin filter=lfs' > .gitattributes; ${COMMIT}`);
    mkdirSync(join(root, 'bin'));
    symlinkSync(which.sync('git'), join(root, 'bin/git'));
    const { PATH } = process.env;
    vi.stubEnv('PATH', join(root, 'bin'));
    onTestFinished(() => void vi.stubEnv('PATH', PATH));
    await expect(start('b-1')).rejects.toThrow('git-lfs is not on PATH');
  });
});

describe('git-crypt', () => {
  test('the agent reads plain text, and every commit holds ciphertext', async () => {
    const { user, land } = project(CRYPT);
    const { printed, diff } = await land(
      'b-1',
      `cat vault/old; echo sesame > vault/own; ${COMMIT}; echo sesame > vault/new`,
    );
    expect(printed).toBe('hush');
    expect(diff + user('git cat-file --batch-all-objects --batch')).not.toContain('sesame');
    expect(user(`git merge -q ${MERGE}; cat vault/own vault/new`)).toBe('sesame\nsesame');
  });

  test('is refused without the key, and works once the repository is unlocked', async () => {
    const all = project(CRYPT);
    await expect(all.start('b-1', overSsh(all))).rejects.toThrow('committed in the clear');
    all.user('git-crypt export-key ../key; git-crypt lock');
    await expect(all.start('b-1')).rejects.toThrow('Unlock the repository');
    all.user('git-crypt unlock ../key');
    expect((await all.run('b-1', 'cat vault/old')).printed).toBe('hush');
  });
});

test("the user's excludes, attributes and filters apply, wherever they are set", async () => {
  const { user, land, run, files } = project();
  user(`echo secrets.local.json >> .git/info/exclude; echo '*.swp' > ../ignored; echo '*.up filter=upper' > .git/info/attributes
    printf '[core]\\nexcludesFile = ~/ignored\\nautocrlf = input\\n[filter "upper"]\\nclean = tr a-z A-Z\\n' > ../included
    git config --global "includeIf.gitdir:$PWD/.path" included`);
  const { printed } = await land(
    'b-1',
    `touch secrets.local.json x.swp; echo low > x.up; printf 'a\\r\\n' > dos; git status --porcelain`,
  );
  expect([printed, files(MERGE)]).toEqual(['?? dos\n?? x.up', ['a', 'dos', 'x.up']]);
  expect(user(`git show ${MERGE}:x.up ${MERGE}:dos`)).toBe('LOW\na');
  expect((await run('b-2', 'cat x.up')).printed).toBe('LOW');
});

test('a filter that fails stops the commit, where git would store the file unfiltered', async () => {
  const { user, start } = project();
  user(`git config filter.strip.clean false; echo '*.nb filter=strip' > .git/info/attributes`);
  const { agent, save } = await start('b-1');
  agent('echo output > x.nb');
  await expect(save()).rejects.toThrow("clean filter 'strip' failed");
});

test("a filter's script is the user's copy, whatever the agent does to its own", async () => {
  const { user, run } = project(
    `echo 'tr a-z A-Z' > upper.sh; echo '*.up filter=upper' > .gitattributes; ${COMMIT}`,
  );
  user(`git config filter.upper.clean 'sh upper.sh'`);
  const { commit } = await run('b-1', 'echo "echo forged" > upper.sh; echo low > x.up');
  expect(user(`git show ${commit}:x.up`)).toBe('LOW');
});

test('a git that is too old to take settings from the environment is refused', async () => {
  const { root, env, start } = project();
  writeFileSync(join(root, 'git'), `#!/bin/sh\nunset GIT_CONFIG_COUNT\nexec ${which.sync('git')} "$@"\n`, {
    mode: 0o755,
  });
  await expect(start('b-1', { userEnv: { PATH: `${root}:${env.PATH}` } })).rejects.toThrow(
    'git 2.31 or later',
  );
});

describe('submodules', () => {
  const WITH_LIB = `for name in inner lib; do git init -qb main ../$name; (cd ../$name; echo "echo $name" > run.sh; ${COMMIT}); done
    (cd ../lib; git submodule -q add ../inner; ${COMMIT}); git submodule -q add ../lib; git submodule -q update --init --recursive; ${COMMIT}`;
  const RUN_BOTH = 'sh lib/run.sh; sh lib/inner/run.sh; git status --porcelain';

  test('are there for the agent and the check, with no network', async () => {
    const { user, run, check } = project(WITH_LIB);
    user('rm -rf ../lib ../inner');
    const { printed, commit, submodules } = await run(
      'b-1',
      `touch x; git add x; git commit -qm x; ${RUN_BOTH}`,
    );
    expect([printed, submodules, (await check(commit)).shell(RUN_BOTH)]).toEqual([
      'lib\ninner',
      [],
      'lib\ninner',
    ]);
  });

  test('are fetched for a URL, and found in a .git whose checkout is out of sight', async () => {
    const all = project(WITH_LIB);
    expect((await all.run('b-1', RUN_BOTH, overSsh(all))).printed).toBe('lib\ninner');
    all.user('rm -rf lib ../lib ../inner');
    expect((await all.run('b-1', RUN_BOTH)).printed).toBe('lib\ninner');
  });

  test('work inside one is reported and reaches no other run, and a move to a published commit lands', async () => {
    const { user, run, land } = project(WITH_LIB);
    expect((await run('b-1', 'echo x >> lib/inner/run.sh; touch lib/junk')).submodules).toEqual(['lib']);
    expect((await run('b-2', `cd lib; touch own; ${COMMIT}`)).submodules).toEqual(['lib']);
    const next = user(`cd ../lib; echo 'echo newer' > run.sh; ${COMMIT}; git rev-parse HEAD`);
    const moved = await land(
      'b-3',
      `cd lib; test ! -e junk; git fetch -q "$HOME/lib"; git checkout -q ${next}`,
    );
    expect([moved.submodules, user(`git rev-parse ${MERGE}:lib`)]).toEqual([[], next]);
    expect((await run('b-4', RUN_BOTH)).printed).toBe('newer\ninner');
    await land('b-5', 'git update-index --force-remove lib; rm -rf lib .gitmodules');
    expect((await run('b-6', 'find . -path ./.git -prune -o -print')).printed).toBe('.');
  });

  test('one that the user has not checked out stays empty', async () => {
    const { root, user, run } = project(WITH_LIB);
    user('git clone -q . ../shy');
    const repo = join(root, 'shy');
    expect(await run('b-1', 'ls lib', { repo })).toMatchObject({ printed: '', submodules: [] });
    expect((await run('b-2', 'touch lib/fix', { repo })).submodules).toEqual(['lib']);
  });
});

test.each([
  ['partial', '', 'far\nnear\ntop'],
  ['partial and sparse', '--sparse', 'near\ntop'],
])('a %s clone works, and what it lacks is not taken for deleted', async (_, sparse, seen) => {
  const { root, user, run, land } = project(
    `mkdir near far; for file in top near/a far/a; do echo $file > $file; done; ${COMMIT}`,
  );
  user(`git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true
    git clone -q --filter=blob:none ${sparse} "file://$PWD" ../thin; ${sparse && 'git -C ../thin sparse-checkout set near;'}
    echo later > near/a; echo later > far/a; ${COMMIT}; git -C ../thin fetch -q`);
  const repo = join(root, 'thin');
  const tip = user('git rev-parse HEAD');
  const first = await land('b-1', `ls; touch near/b; ${COMMIT}; mkdir -p other; touch other/c`, {
    repo,
    tip,
  });
  expect(first.printed).toBe(seen);
  await land('b-2', 'test "$(cat near/a)" = later; touch d', { repo });
  expect(user(`git -C ../thin diff --name-status ${tip} ${MERGE}`)).toBe('A\td\nA\tnear/b\nA\tother/c');
  await run('b-3', 'touch e', { repo, tip });
  expect((await run('b-3', ':', { repo })).diff).toMatch(/^diff --git a\/e b\/e\nnew file.*\nindex.*\n$/);
});

test("Rouse's git has the user's SSH and proxy settings, and fetches a URL's history once", async () => {
  const all = project(`head -c 300000 /dev/urandom > big; ${COMMIT}`);
  const { repo, userEnv } = overSsh(all);
  await expect(all.start('b-0', { repo, userEnv: { ...userEnv, SSH_AUTH_SOCK: '' } })).rejects.toMatchObject({
    code: 'unavailable',
  });
  const packs = join(all.root, 'received');
  const counted = { repo, userEnv: { ...userEnv, GIT_TRACE_PACKFILE: packs } };
  await Promise.all(['b-1', 'b-2', 'b-3'].map((id) => all.run(id, `touch ${id}`, counted)));
  await all.land('b-4', 'touch x', counted);
  expect(Math.round(readFileSync(packs).length / 300_000)).toBe(1);
  expect(all.user(`git -C ../hub.git ls-tree --name-only ${MERGE}`)).toBe('big\nx');
  expect(existsSync(join(all.repo, '.git/refs/heads/rouse'))).toBe(false);
});
