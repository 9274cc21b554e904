// Warm workspaces: what is reused, and what never is.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { secretsIn } from '../../services/worker/workspace/file-secrets.ts';
import { emptyIdleSlots } from '../../services/worker/workspace/pool.ts';
import { MERGE, project } from './project.ts';

const COMMIT = 'git add -A; git commit -qm more';
const FIRST = `mkdir src; echo one > src/a; echo 1 > package-lock.json; printf 'deps\\n.env*\\nout\\n*.o\\n' > .gitignore; ${COMMIT}`;
const INSTALL =
  'echo run >> "$HOME/setups"; mkdir -p deps/lib deps/empty; cp package-lock.json deps/lib/v; ln -s lib/v deps/link';
const sh = (script: string) => ['sh', '-ec', script];
const setup = sh(INSTALL);
const setupsIn = (root: string) => readFileSync(join(root, 'setups'), 'utf8').split('\n').length - 1;

/** All that a program can see of its workspace. */
const PICTURE = `find . -path ./.git -prune -o -printf '%p %y %m %l\\n' | sort; find . -path ./.git -prune -o -type f -print | sort | xargs cat
  git status --porcelain; git config --local -l; git stash list; git for-each-ref --format='%(objectname)'; ls -A .git; find .git/objects -type f`;

const MISCHIEF = [
  'echo two > src/a',
  'touch -r src/a .stamp; echo eno > src/a; touch -r .stamp src/a',
  'chmod 600 src/a; chmod 700 src',
  'rm -rf src; ln -s "$HOME/outside" src',
  'mkdir -p new/empty; mkfifo new/pipe pipe',
  'git init -q src',
  `touch x.o "$(printf 'bad\\377')" "$(printf 'deps/bad\\377')"`,
  'touch -r deps/lib/v .stamp; echo 2 > deps/lib/v; touch -r .stamp deps/lib/v',
  'rm -rf deps; ln -s "$HOME/outside" deps',
  'mv deps/lib deps/swap; mv deps/empty deps/lib; mv deps/swap deps/empty',
  'mkdir deps/more; touch deps/more/x; chmod 500 deps/more deps',
  'rm deps/link; echo file > deps/link',
  'echo changed > .env',
  'git config user.name mallory; echo x > y; git add y; git stash -q; git branch side; mkdir .git/hooks',
  'git update-index --assume-unchanged src/a; echo hidden > src/a',
  'rm -rf .git',
  'rm src/a package-lock.json; mkdir src/a; touch src/a/b',
];

test("nothing that one run leaves reaches another bead's, and setup runs once", async () => {
  const { root, user, start } = project(FIRST);
  user('echo A=1 > .env; mkdir ../outside');
  const entry = { setup, copy: ['.env'] };
  let [beads, expected, dir] = [0, '', ''];
  const look = async (scripts: string[]) => {
    const { agent, checkout, work, end } = await start(`b-${beads++}`, entry);
    expect([agent(PICTURE), checkout.dir]).toEqual([(expected ||= agent(PICTURE)), (dir ||= checkout.dir)]);
    agent(scripts.map((script) => `(${script}) || :`).join('\n'));
    const outside = user('find ../outside');
    await work.commit('Work').catch(() => undefined);
    await end();
    return outside;
  };
  for (const script of MISCHIEF) await look([script]);
  await fc.assert(
    fc.asyncProperty(fc.shuffledSubarray(MISCHIEF, { maxLength: 5 }), async (scripts) => {
      const outside = await look(scripts);
      expect(await look([])).toBe(outside);
    }),
    { seed: 1, numRuns: 10 },
  );
  expect(setupsIn(root)).toBe(1);
});

describe('setup', () => {
  test('runs again from nothing when an input changes, and only then', async () => {
    const { root, land, run } = project(`${FIRST}; echo '${INSTALL}' > install.sh; ${COMMIT}`);
    const entry = { setup: ['sh', 'install.sh'] };
    await land('b-1', 'echo two > src/a', entry);
    await land('b-2', 'echo 2 > package-lock.json', entry);
    expect(setupsIn(root)).toBe(1);
    expect((await land('b-3', 'cat deps/lib/v; echo "touch deps/new" >> install.sh', entry)).printed).toBe(
      '2',
    );
    expect([(await run('b-4', 'ls deps', entry)).printed, setupsIn(root)]).toEqual([
      'empty\nlib\nlink\nnew',
      3,
    ]);

    const named = { setup, setupInputs: ['src/**'] };
    await land('b-5', 'echo 3 > package-lock.json', named);
    await land('b-6', 'touch src/b', named);
    await run('b-7', ':', named);
    expect(setupsIn(root)).toBe(5);
  });

  test("what it writes is not taken for the agent's work, and shares no file with a store", async () => {
    const { user, run, files } = project(FIRST);
    user('echo pure > ../stored');
    const entry = {
      setup: sh('echo noise >> src/a; mkdir gen deps; touch gen/x loose; ln "$HOME/stored" deps/linked'),
    };
    const ran = await run('b-1', `echo edit >> deps/linked; touch own; ${COMMIT}; touch gen/own`, entry);
    expect(files(ran.commit)).toEqual(['.gitignore', 'gen/own', 'own', 'package-lock.json', 'src/a']);
    expect([ran.diff.includes('noise'), user('cat ../stored')]).toEqual([false, 'pure']);
  });

  test("a failure on the tip stops every bead, but one from a bead's own change goes to its agent", async () => {
    const { user, run, start, check } = project(FIRST);
    const entry = { setup: sh('grep -x 1 package-lock.json || { echo bad lockfile >&2; exit 3; }') };
    const { commit } = await run('b-1', 'echo broken > package-lock.json', entry);
    expect((await check(commit, entry)).setup).toMatchObject({ passed: false, output: 'bad lockfile\n' });
    expect((await run('b-1', ':', entry)).setup).toMatchObject({ how: 'failed with status 3' });
    expect((await run('b-2', ':', entry)).setup?.passed).toBe(true);

    user(`git branch ${MERGE} ${commit}`);
    await expect(start('b-3', entry)).rejects.toMatchObject({
      code: 'unavailable',
      message: expect.stringContaining('bad lockfile'),
    });
    await run('mend', 'echo 1 > package-lock.json');
    expect((await run('mend', ':', entry)).setup?.passed).toBe(true);
  });
});

describe('copy', () => {
  const PASSWORD = 'correct-horse-9';

  test('the files are there for setup, the agent and the check, and in no commit or evidence', async () => {
    const { user, run, check, files } = project(FIRST);
    user(`printf 'STAGE=preview-eu\\nDB_PASSWORD="${PASSWORD}"\\n' > .env; mkdir -p deps/x out/certs; touch deps/x/.env out/certs/k out/big untracked
      printf '\\357\\273\\277# Mine\\r\\n\\r\\n.env\\r\\nout/certs/\\r\\nuntracked\\r\\n' > .worktreeinclude`);
    const entry = { setup: sh('test -e .env') };
    const ran = await run(
      'b-1',
      `find . -path ./.git -prune -o -type f -print | sort; git add -f .env; git commit -qm oops; echo more >> .env
      rm .gitignore; echo preview-eu > stage; cp .env leak`,
      entry,
    );
    expect(ran.printed.split('\n')).toEqual([
      './.env',
      './.gitignore',
      './out/certs/k',
      './package-lock.json',
      './src/a',
    ]);
    expect([files(ran.commit), ran.handwritten, ran.masked]).toEqual([
      ['leak', 'package-lock.json', 'src/a', 'stage'],
      [],
      true,
    ]);
    expect(
      user(`git log --format= --name-only ${ran.commit}; git cat-file --batch-all-objects --batch`),
    ).not.toMatch(/^\.env$|horse/m);
    expect(
      user(
        `git show ${ran.commit}:stage; ! grep -rl ${PASSWORD} ../work/*/*/runs/*/*/work/.env ../work/*/*/store`,
      ),
    ).toBe('preview-eu');

    user('echo newer > .env');
    expect((await check(ran.commit, entry)).shell('cat .env')).toBe('newer');
  });

  test('a file that already held one value gains no other of the same name', async () => {
    const publicId = 'pk_1a2B3c4D5e6F7g8H9i0JkLmN';
    const { user, run } = project(
      `echo .env > .gitignore; echo ${publicId} > config; git add -A; git commit -qm first
      printf 'SITE=${publicId}\\nDB=postgres://app:s3cr3t-pw@db/app\\n' > .env`,
    );
    const { commit, masked } = await run('b-1', 'grep DB .env >> config', { copy: ['.env'] });
    expect([masked, user(`git show ${commit}:config`)]).toEqual([
      true,
      `${publicId}\nDB=postgres://app:[masked secret from .env]@db/app`,
    ]);
  });

  test('is refused where there is no checkout to copy from', async () => {
    const { root, user, start } = project();
    user('git clone -q --bare . ../bare');
    await expect(start('b-1', { repo: join(root, 'bare'), copy: ['.env'] })).rejects.toThrow(
      'has none on this host',
    );
  });

  test.each([
    [
      '.env',
      'export API_KEY="a b c d" # note\r\nPORT=3000\r\nAPP_NAME=storefront\r\nDB_PASSWORD=postgres\r\n',
      ['a b c d'],
    ],
    [
      '.env',
      'DATABASE_URL=postgres://app:s3cr3t-pw@db/app\nAUTH_URL=http://localhost:3000/auth\nTOKEN_TTL=86400',
      ['s3cr3t-pw'],
    ],
    [
      'c.json',
      '{"client": {"id": "web-client", "secret": "open sesame"}, "author": "Some Body"}',
      ['open sesame'],
    ],
    ['token', 'ghx_1a2B3c4D5e6F7g8H9i0JkLmN\n', ['ghx_1a2B3c4D5e6F7g8H9i0JkLmN']],
    ['.env', 'K8S_EC2_S3_PAYMENTS_ID=pk_1a2B3c4D5e6F7g8H9i0J\n', ['pk_1a2B3c4D5e6F7g8H9i0J']],
    ['.npmrc', '//registry.example/:_authToken=abcdefgh\n', ['abcdefgh']],
  ])('finds the secrets in %s, and leaves its settings', (name, text, secrets) => {
    expect(secretsIn(name, Buffer.from(text)).map(([, value]) => value)).toEqual(secrets);
  });
});

describe('hooks', () => {
  const hooked = (script: string) => {
    const all = project();
    all.user(
      `mkdir -p .git/hooks; printf '%s\\n' '#!/bin/sh -e' '${script}' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`,
    );
    return all;
  };

  test("the hook sees the bead's whole change staged, and work that fails it is still saved", async () => {
    const { run, files } = hooked('bd hooks run pre-commit; git diff --cached --name-only; test ! -e bad');
    const { hook, branch } = await run('b-1', `touch early; ${COMMIT}; touch bad`, { hooks: true });
    expect([hook, files(branch)]).toEqual([
      { passed: false, how: 'failed with status 1', output: 'bad\nearly\n' },
      ['a', 'bad', 'early'],
    ]);
    expect((await run('b-1', 'rm bad', { hooks: true })).hook?.passed).toBe(true);
    expect((await run('b-2', 'touch bad')).hook).toBeUndefined();
  });

  test('what a formatter mends is committed', async () => {
    const { user, run } = hooked('grep -q tidy a || { echo tidy > a; exit 1; }');
    const { hook, commit } = await run('b-1', 'echo messy > a', { hooks: true });
    expect([hook?.passed, user(`git show ${commit}:a`)]).toEqual([true, 'tidy']);
  });

  test("a tracked hook is the user's copy, whatever the agent does to its own", async () => {
    const { user, run, start } = project();
    await expect(start('b-0', { hooks: true })).rejects.toThrow('no pre-commit hook');
    user(
      `mkdir h; echo 'exit 1' > h/pre-commit; chmod +x h/pre-commit; ${COMMIT}; git config core.hooksPath h`,
    );
    expect((await run('b-1', 'echo true > h/pre-commit', { hooks: true })).hook?.passed).toBe(false);
  });
});

test('of ignored files, only those that look written by hand are kept', async () => {
  const { run } = project(
    `printf 'out\\ndist\\nlib\\nnode_modules\\n*.tmp\\n*.log\\nblob\\n' > .gitignore; ${COMMIT}`,
  );
  const { handwritten, dropped } = await run(
    'b-1',
    `mkdir out dist lib node_modules; echo figures > out/report.md; echo note > my.log; echo x | tee dist/app.js > node_modules/x
    for n in $(seq 60); do echo x > lib/$n.js; echo x > $n.tmp; done; head -c 100 /dev/zero > blob; seq 300000 > out/long`,
  );
  expect(handwritten.map(({ path }) => path).sort()).toEqual(['my.log', 'out/report.md']);
  expect(dropped.filter((path) => !path.endsWith('.tmp')).sort()).toEqual([
    'blob',
    'dist',
    'lib',
    'node_modules',
    'out/long',
  ]);
});

test('a workspace with unsaved work is passed over, a bead gets its own back, and an idle one is emptied', async () => {
  const { workDir, start, run } = project();
  const crashed = await start('b-1');
  crashed.agent('touch unsaved');
  crashed.checkout.slot.release();
  const [second, third] = [await start('b-2'), await start('b-3')];
  await Promise.all([second.end(), third.end()]);
  expect((await run('b-3', ':')).checkout.dir).toBe(third.checkout.dir);

  await emptyIdleSlots(workDir, Date.now() + 1000);
  expect([crashed, second, third].map(({ checkout }) => existsSync(checkout.dir))).toEqual([
    true,
    false,
    false,
  ]);
  expect([crashed.agent('ls'), (await run('b-4', 'ls')).printed]).toEqual(['a\nunsaved', 'a']);
});

test('a workspace follows any history exactly, through what setup made and what a check spoilt', async () => {
  const steps = [
    'mkdir -p deps/lib; echo tracked | tee deps/lib/v > deps/own; git add -f deps',
    'git rm -qr src; echo file > src',
    'git rm -qr --ignore-unmatch deps; ln -s "$HOME/outside" deps; git add -f deps',
    'rm -f src deps; mkdir src; echo back > src/a; chmod +x src/a',
  ];
  const { user, check } = project(
    `mkdir ../outside; ${FIRST}; ${steps.map((step) => `${step}; ${COMMIT}`).join('; ')}`,
  );
  const commits = user('git rev-list HEAD').split('\n');
  const { checkout, shell } = await check(commits.at(-1)!, { setup: sh(`test -L deps || { ${INSTALL}; }`) });
  for (const index of await fc.sample(fc.nat(commits.length - 1), { seed: 1, numRuns: 20 })) {
    shell('echo spoilt >> package-lock.json; test -L deps || rm -f deps/own');
    await checkout.moveTo(commits[index]!);
    expect(shell('git rev-parse HEAD; git status --porcelain; ls "$HOME/outside"')).toBe(commits[index]);
  }
});

test('the store drops old objects that nothing names, and its workspaces go on working', async () => {
  const { shell, land, files } = project();
  const { repository } = await land('b-1', 'touch x');
  const stray = await repository.git.text(['hash-object', '-w', '--stdin'], 'stray');
  shell(repository.dir)('find store/objects collected -type f | xargs touch -t 200001010000');
  await repository.collectGarbage();
  expect((await repository.git.attempt(['cat-file', '-e', stray])).ok).toBe(false);
  expect(files((await land('b-2', 'cp x y')).commit)).toEqual(['a', 'x', 'y']);
});
