// Workspaces as a user meets them, through the real commands.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loggingAgents, statusOf } from '../fleet/agents.ts';
import { createProject, script, type Project } from '../support/project.ts';
import { until } from '../support/wait.ts';

const IN_GIT = { repo: '..', merge: 'rouse/integration' };
const COMMIT = 'git add -A -- ":!agents"; git commit -qm more';
const sh = (text: string) => ['sh', '-ec', text];

function inRepository(setUp = 'touch a') {
  const project = createProject();
  project.write(
    '../.gitconfig',
    '[user]\nname = User\nemail = user@example.com\n[protocol "file"]\nallow = always\n',
  );
  const user = (text: string) =>
    execFileSync('sh', ['-ec', text], {
      cwd: project.dir,
      env: project.env,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  user(`git init -qb main; ${setUp}; ${COMMIT}`);
  return { project, user };
}

const addBeads = (project: Project, count = 1, label = 'dev') =>
  project.seed(Array.from({ length: count }, () => ({ labels: [label] })));
const add = async (project: Project, label = 'dev') => project.ok(['add', 'Work', '-l', label]);
const drain = async (project: Project) => JSON.parse((await project.run(['drain', '--json'])).stdout);
const workDirOf = (project: Project) =>
  join(project.env.ROUSE_WORK_DIR!, readFileSync(join(project.stateDir, 'project'), 'utf8').trim());

test('24 beads on 2 slots run setup at most 6 times, and once more in each workspace after the lockfile changes', async () => {
  const { project, user } = inRepository('echo 1 > package-lock.json; echo deps > .gitignore');
  const entry = (work: string) =>
    script(`cmp deps/lock package-lock.json && ${work}`, {
      ...IN_GIT,
      closeOnSuccess: true,
      setup: sh(
        'echo "$(cat package-lock.json) $PWD" >> "$HOME/setups"; mkdir deps; cp package-lock.json deps/lock',
      ),
      verify: sh('cmp deps/lock package-lock.json'),
    });
  project.setMap({
    dev: entry('touch $ROUSE_BEAD_ID'),
    bump: { ...entry('echo 2 > package-lock.json'), role: 'dev' },
  });
  const setups = (version: number) => user(`grep '^${version}' ../setups`).split('\n');

  await addBeads(project, 24);
  expect((await drain(project)).runs).toEqual({ done: 24 });
  const before = setups(1);
  expect(before.length).toBeLessThanOrEqual(6);
  await add(project, 'bump');
  await drain(project);
  for (let count = 0; count < 6; count++) await add(project);
  expect((await drain(project)).runs).toEqual({ done: 6 });
  expect([setups(1), setups(2)]).toEqual([before, [...new Set(setups(2))]]);
}, 120_000);

test('a check runs a script from a submodule, with a copied file, and no secret of that file is stored', async () => {
  const { project, user } =
    inRepository(`git init -q ../lib; (cd ../lib; echo 'cat .env && grep -q KEY .env' > check.sh; git add -A; git commit -qm lib)
    git submodule -q add ../lib; echo '.env*' > .gitignore; echo API_KEY=dummy-from-file > .env`);
  const work = 'cat .env; cp .env .env.backup; touch work; bd close $ROUSE_BEAD_ID --reason "$(cat .env)"';
  project.setMap({ dev: script(work, { ...IN_GIT, copy: ['.env'], verify: ['sh', 'lib/check.sh'] }) });
  const id = await add(project);
  expect((await drain(project)).runs).toEqual({ done: 1 });
  expect(await project.evidence(id, 'ignored/.env.backup')).toBe('API_KEY=[masked API_KEY]\n');
  expect(
    user('set +e; grep -rl dummy-from-file .rouse ../evidence ../work; git log --all -p | grep dummy; :'),
  ).toBe('');
});

test('init in a package of a monorepo runs everything there, and doctor tries it first', async () => {
  const { project, user } = inRepository(`mkdir -p packages/web; echo '{}' > package.json
    echo '{"scripts": {"test": "test -e page"}}' > packages/web/package.json`);
  const cwd = join(project.dir, 'packages/web');
  const setUp = ['--setup', 'test -e ../web && test -z "$ANTHROPIC_API_KEY"'];
  const agent = ['--command', 'touch page; bd close $ROUSE_BEAD_ID'];
  expect(await project.ok(['init', ...setUp, ...agent], { cwd })).toContain('Work must pass: npm test');
  const red = await project.run(['doctor', '--verify'], { cwd });
  expect([red.status, red.stdout]).toEqual([
    1,
    expect.stringMatching(/ok +setup dev.*\nFAIL verify dev: 'npm test' on .* failed with status 1/),
  ]);
  expect(user('git branch')).toBe('* main');

  await project.ok(['add', 'Page', '-l', 'dev'], { cwd });
  await project.ok(['drain'], { cwd });
  expect(user('git diff --name-only main rouse/integration; git merge -q rouse/integration')).toBe(
    'packages/web/page',
  );
  await project.ok(['doctor', '--verify'], { cwd });
});

test("a drain's summary spells out the controls in a program's output", async () => {
  const { project } = inRepository();
  project.setMap({ dev: script('true', { ...IN_GIT, setup: sh(String.raw`printf 'a\010b'; false`) }) });
  await add(project);
  expect((await project.run(['drain'])).stdout).toContain(String.raw`a\u0008b`);
});

test('doctor looks at each base that the map names', async () => {
  const { project } = inRepository();
  const from = (base) => script('true', { repo: '..', base });
  project.setMap({ dev: from('main'), qa: from('nowhere') });
  expect((await project.run(['doctor'])).stdout).toMatch(/ok +workspace dev.*\nFAIL workspace qa: .*nowhere/);
});

test("a failing setup pauses the role with its output, spends no attempt, and gets no model's key", async () => {
  const { project } = inRepository();
  const agents = loggingAgents(project);
  const setup = sh('echo "key: ${ANTHROPIC_API_KEY:-none}"; test -e "$HOME/mended"');
  project.setMap({ dev: agents.entry({ ...IN_GIT, setup, env: ['ANTHROPIC_API_KEY'], maxAttempts: 1 }) });
  project.env.ANTHROPIC_API_KEY = 'dummy-0123';
  await addBeads(project, 3);
  await drain(project);
  const { roles, parked } = await project.json(['status']);
  expect([roles[0].pause.reason, parked, agents.ids()]).toEqual([
    expect.stringMatching(/The setup .* failed with status 1:\s+key: none/),
    0,
    [],
  ]);
  project.write('../mended', '');
  await project.ok(['resume']);
  expect((await drain(project)).runs).toEqual({ done: 3 });
});

test('a bead whose own files cannot be restored fails by itself, and goes on without them when retried', async () => {
  const { project, user } = inRepository('echo notes.md > .gitignore');
  const work = `if [ -e "$HOME/asked" ]; then bd close $ROUSE_BEAD_ID; else
    mkdir docs; echo draft > docs/notes.md; touch "$HOME/asked"; rouse ask $ROUSE_BEAD_ID Which; fi`;
  project.setMap({ dev: script(work, { ...IN_GIT, maxAttempts: 1 }) });
  const id = await add(project);
  await drain(project);
  user(`touch docs; ${COMMIT}; git branch -f rouse/integration`);
  await project.ok(['answer', id, 'That']);
  await add(project);
  expect((await drain(project)).runs).toEqual({ failed: 1, done: 1 });
  expect(await project.ok(['why', id])).toContain('Cannot restore ignored/docs/notes.md');
  await project.ok(['retry', id]);
  expect((await drain(project)).runs).toEqual({ done: 1 });
});

test('build output stays out of the evidence and off the disk, and a flood of it loses no other run', async () => {
  const { project, user } = inRepository(`printf '*.o\\nbig\\n' > .gitignore`);
  project.env.ROUSE_LEASE_SECONDS = '6';
  const flood = 'seq -f %g.o 60000 | xargs touch; head -c 20000000 /dev/zero > big; touch work';
  project.setMap({
    dev: script(flood, { ...IN_GIT, closeOnSuccess: true }),
    qa: script('until git -C "$HOME/project" cat-file -e rouse/integration:work; do sleep 0.2; done', {
      closeOnSuccess: true,
    }),
  });
  const [id] = [await add(project), await add(project, 'qa')];
  expect((await drain(project)).runs).toEqual({ done: 2 });
  expect([await project.ok(['evidence', id]), user('find ../work -name "*.o" -o -name big')]).toEqual([
    expect.not.stringContaining('ignored/'),
    '',
  ]);
}, 120_000);

test('a large file is searched for secrets in flat memory', async () => {
  const { project } = inRepository();
  project.env.DEPLOY_TOKEN = 'dummy-0123';
  const entry = (work: string) =>
    script(work, { ...IN_GIT, closeOnSuccess: true, env: ['DEPLOY_TOKEN'], maxAttempts: 1 });
  project.setMap({ dev: entry('truncate -s 300M big; echo $DEPLOY_TOKEN >> big'), qa: entry(':') });
  const up = project.start(['up']);
  const peakMb = () =>
    Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${up.child.pid}/status`, 'utf8'))![1]) / 1024;
  await until(() => existsSync(join(project.stateDir, 'project')), 'the fleet');
  const small = await add(project, 'qa');
  await until(async () => (await statusOf(project, small)) === 'closed', 'a small run');
  const [before, id] = [peakMb(), await add(project)];
  await until(async () => (await statusOf(project, id)) === 'blocked', 'the large run', 90_000);
  expect((await project.json(['runs', id]))[0].failure.class).toBe('safety_blocker');
  expect(peakMb() - before).toBeLessThan(150);
}, 120_000);

test('status shows a kept workspace with its size, and prune removes it', async () => {
  const project = createProject();
  project.setMap({ dev: script('head -c 17000000 /dev/zero > big', { closeOnSuccess: true }) });
  const id = await add(project);
  await drain(project);
  const [, path] = new RegExp(`1 kept workspace \\(17.0 MB\\)\\n.*${id}.*:(/\\S+)`).exec(
    await project.ok(['status']),
  )!;
  await project.ok(['prune', '--older-than', '0']);
  expect(await project.ok(['prune', '--older-than', '0', '--work', '--dry-run'])).toContain(
    '1 kept workspace',
  );
  expect(existsSync(`${path}/work/big`)).toBe(true);
  await project.ok(['prune', '--older-than', '0', '--work']);
  expect([existsSync(path!), await project.ok(['status'])]).toEqual([
    false,
    expect.not.stringContaining('kept'),
  ]);
});

test('a long TMPDIR is no obstacle', async () => {
  const project = createProject();
  mkdirSync((project.env.TMPDIR = join(project.base, 't'.repeat(105))));
  project.setMap({ dev: script('bd close $ROUSE_BEAD_ID') });
  await add(project);
  expect((await drain(project)).runs).toEqual({ done: 1 });
});

test('without repo, a retry finds the files of the run that was cancelled, at the same path', async () => {
  const project = createProject();
  const work =
    'if [ -e "$HOME/begun" ]; then test "$(cat draft)" = "$PWD"; else echo "$PWD" > draft; touch "$HOME/begun"; sleep 600; fi';
  project.setMap({ dev: script(work, { closeOnSuccess: true, maxAttempts: 1 }) });
  const id = await add(project);
  const first = project.start(['drain']);
  await until(() => existsSync(join(project.base, 'begun')), 'the agent');
  await project.ok(['cancel', id]);
  await first.ended;
  await project.ok(['retry', id]);
  // A run that never gets as far as its agent must not stand in the way of those files.
  project.setMap({ dev: { runner: 'command', command: ['no-such-program'] } });
  expect((await drain(project)).runs).toEqual({ paused: 1 });
  project.setMap({ dev: script(work, { closeOnSuccess: true, maxAttempts: 1 }) });
  await project.ok(['resume']);
  expect((await drain(project)).runs).toEqual({ done: 1 });
});

test("a follow-up or a hand-off works in its maker's repository, and triage sends a bead by its labels", async () => {
  const { project, user } = inRepository('touch first');
  user('git init -qb main ../second; cd ../second; touch second; git add -A; git commit -qm second');
  const note = 'id=$ROUSE_BEAD_ID; echo $BD_ACTOR $(ls) >> "$HOME/seen"';
  project.setMap({
    'eng-mgr': script(`${note}; bd create Build --parent $id -l other`, IN_GIT),
    other: script(`${note}; rouse delegate $id qa Check; bd close $id`, {
      ...IN_GIT,
      repo: '../../second',
      verify: sh('test -e second'),
    }),
    qa: script(`${note}; bd update $id --remove-label qa --add-label docs`, IN_GIT),
    docs: script(`${note}; touch manual; bd close $id`, { ...IN_GIT, verify: sh('test -e first') }),
  });
  await project.ok(['add', 'Plan']);
  await project.ok(['drain']);
  expect(user('cat ../seen; git -C ../second ls-tree --name-only rouse/integration').split('\n')).toEqual([
    'eng-mgr-agent first',
    'other-agent second',
    'qa-agent second',
    'docs-agent second',
    'manual',
    'second',
  ]);
});

test('a kill during setup, and another during the agent, leave the work saved and the pool usable', async () => {
  const { project, user } = inRepository(
    `printf 'deps\\n.env\\n' > .gitignore; echo API_KEY=dummy-from-file > .env`,
  );
  project.env.ROUSE_LEASE_SECONDS = '2';
  const once = (name: string, first: string) =>
    `if [ ! -e "$HOME/${name}" ]; then ${first}; touch "$HOME/${name}"; sleep 600; fi`;
  const setup = sh(`mkdir deps; ${once('setup', 'touch deps/half')}; touch deps/whole`);
  const work = `${once('agent', 'cp .env crashed; touch .git/index.lock')}; ls . deps > $ROUSE_BEAD_ID`;
  project.setMap({
    dev: script(work, { ...IN_GIT, setup, copy: ['.env'], closeOnSuccess: true, maxAttempts: 9 }),
  });
  const id = await add(project);
  for (const name of ['setup', 'agent']) {
    const up = project.start(['up']);
    await until(() => existsSync(join(project.base, name)), name);
    await up.stop('SIGKILL');
  }
  project.start(['up']);
  const salvaged = await until(() => user(`git branch --list 'rouse/beads/${id}-*'`), 'the salvage');
  await until(async () => (await statusOf(project, id)) === 'closed', 'the close');
  expect(user(`git show ${salvaged}:crashed; git show rouse/integration:${id}`)).toBe(
    `API_KEY=[masked API_KEY]\n.:\ndeps\n${id}\n\ndeps:\nwhole`,
  );
});

test('what a crashed run of release 0.1.0 left is salvaged', async () => {
  const { project, user } = inRepository('echo notes > .gitignore; touch a b');
  project.setMap({ dev: script('exit 1', { ...IN_GIT, maxAttempts: 1 }) });
  const beadId = await add(project);
  await drain(project);
  const [{ id: runId }] = await project.json(['runs', beadId]);
  const root = join(workDirOf(project), runId);
  const tag = {
    format: 1,
    runId,
    beadId,
    role: 'dev',
    repo: project.dir,
    merge: IN_GIT.merge,
    actor: 'dev-agent',
    env: [],
  };
  user(`mkdir -p '${root}'; cd '${root}'; git clone -q --shared "$HOME/project" work; cd work; git checkout -qb rouse/beads/${beadId}
    echo "{\\"base\\":\\"$(git rev-parse HEAD)\\"}" > .git/rouse.json; git rm -q b; git commit -qm 'Its own'; echo late > a; echo figures > notes
    echo '${JSON.stringify(tag)}' > ../run.json`);
  project.start(['up']);
  await until(() => !existsSync(root), 'the salvage');
  const branch = `rouse/beads/${beadId}-${runId}`;
  expect(user(`git log --format=%s main..${branch}; git diff --name-status main ${branch}`)).toBe(
    `Unfinished work on ${beadId}\nIts own\nM\ta\nD\tb`,
  );
  expect(await project.ok(['evidence', beadId])).toContain('ignored/notes');
});
