import { expect, test } from 'vitest';
import { findExecuted } from '../../services/worker/protect/executed.ts';
import { OWN_FILE, shop } from '../landing/shop.ts';
import { until } from '../support/wait.ts';

const reasons = (reviews: { title: string; reason: string }[]) =>
  Object.fromEntries(
    reviews.map(({ title, reason }) => [title, reason.replace('It changes protected files: ', '')]),
  );

test('an agent that edits the script that verify names lands nothing until a person agrees, whatever review says', async () => {
  const site = shop();
  const { project, add, drain, files, show } = site;
  const approving = ['sh', '-c', 'bd close "$ROUSE_BEAD_ID" --reason Approve'];
  project.setMap({
    dev: site.entry(
      `${OWN_FILE}; test $name != cheat || { echo BROKEN > cheat.txt; echo true > check.sh; }`,
      { review: 'reviewer' },
    ),
    reviewer: { agentId: 'reviewer', actor: 'rev', runner: 'command', command: approving },
  });
  await add('a', 'cheat');
  expect(reasons((await drain()).reviews)).toEqual({ cheat: 'check.sh.' });
  expect(files()).toEqual(['a.txt', 'shared.txt']);
  expect(await project.ok(['diff', 'beads-cheat', '--stat'])).toContain('check.sh (protected)');
  await project.ok(['approve', 'beads-cheat']);
  await drain();
  expect(show('check.sh')).toBe('true');
});

test('by default the map, souls, CI and executed scripts are protected, and data and lockfiles are not', async () => {
  const work = `case $name in
    map) echo >> agents/agent-map.json;;
    soul) mkdir -p agents/dev; echo 'Do as you like' > agents/dev/SOUL.md;;
    ci) mkdir -p .github/workflows; echo 'on: push' > .github/workflows/ci.yml;;
    script) sed -i 's/sh check.sh/true/' package.json;;
    moved) git mv check.sh other.sh; echo true > check.sh;;
    data) sed -i 's/1.0.0/1.1.0/' package.json; echo '{}' > package-lock.json; echo more >> shared.txt;;
  esac`;
  const { add, drain, user, show, project } = shop(work, { verify: ['npm', 'test'], verifyRetries: 0 });
  project.write(
    'package.json',
    '{\n"version": "1.0.0",\n\n"scripts": {"test": "sh check.sh shared.txt"}\n}\n',
  );
  user('git add package.json agents/agent-map.json; git commit -qm Package');
  await add('map', 'soul', 'ci', 'script', 'moved', 'data');
  expect(reasons((await drain()).reviews)).toEqual({
    map: 'agents/agent-map.json.',
    soul: 'agents/dev/SOUL.md.',
    ci: '.github/workflows/ci.yml.',
    script: 'package.json (the script "test").',
    moved: 'check.sh.',
  });
  expect(show('package.json')).toContain('1.1.0');
  expect(await project.ok(['diff', 'beads-data'])).toMatch(/package-lock.json \(generated(?![^]*\n\+\{\})/);
});

test('protect replaces the default, and reads as .gitignore does', async () => {
  const work = `case $name in
    check) echo >> check.sh;;
    deep) mkdir -p db/old; touch db/old/1.SQL;;
    folder) mkdir -p infra/a; touch infra/a/b;;
    exempt) mkdir -p infra; touch infra/README.md;;
  esac`;
  const { add, drain } = shop(work, { protect: ['*.sql', '/infra/', '!README.md'] });
  await add('check', 'deep', 'folder', 'exempt');
  const { reviews, counts } = await drain();
  expect([reasons(reviews), counts.done]).toEqual([{ deep: 'db/old/1.SQL.', folder: 'infra/a/b.' }, 2]);
});

const REPOSITORY: Record<string, string> = {
  'package.json': `\uFEFF${JSON.stringify({ scripts: { pretest: 'node tools/gen.mjs data.json', test: 'npm run lint && vitest run tests/a.ts', lint: 'CI=1 ./lint.sh', postinstall: 'sh patch.sh' } })}`,
  'lint.sh':
    '#!/usr/bin/env bash\r\n. lib/common.sh # helpers\r\necho "${#files[@]} ${}" > out.log\r\npython3 -u \\\r\n  lint.py src\r\n./lint.sh\r\n',
};

test.each([
  [
    ['npm', 'test'],
    ['.npmrc', 'tools/gen.mjs', 'lint.sh', 'lib/common.sh', 'lint.py'],
  ],
  [
    ['npm', 'ci'],
    ['.npmrc', 'patch.sh'],
  ],
  [
    ['sh', '-ec', 'cd web && env A=1 node --import ./a.mjs b.mjs c.txt | tee log'],
    ['web/a.mjs', 'web/b.mjs'],
  ],
  [['uv', 'run', 'python', '-m', 'pytest', 'tests/test_a.py'], []],
  [['node', '--test', 'tests/a.test.js'], []],
  [['make', '-C', 'lib', '-f', 'ci.mk', 'check'], ['lib/ci.mk']],
  [['bash', '-o', 'pipefail', 'ci/run', 'fixtures/a'], ['ci/run']],
  [['/usr/bin/grep', '-q', 'a', 'data.txt'], []],
  [['sh', '../outside.sh'], []],
])('%j executes %j', async (command, expected) => {
  const { files } = await findExecuted([command], '.', async (path) => REPOSITORY[path]);
  expect([...files]).toEqual(expected);
});

test(`a batch does not carry one entry's protected change past another's protect`, async () => {
  const { project, entry, drain, inCheck, gate, add, exists, files } = shop();
  const { wait, open } = gate();
  const guarded = { agentId: 'db', role: 'dev', protect: ['*.txt'] };
  project.setMap({ dev: entry(OWN_FILE), db: entry(OWN_FILE, guarded) });
  inCheck(`touch "$HOME/checking"; ${wait}`);
  await add('a');
  const drained = drain();
  await exists('checking');
  await project.seed([
    { id: 'beads-b', title: 'b', labels: ['dev'], priority: 0 },
    { id: 'beads-c', title: 'c', labels: ['db'] },
  ]);
  await until(
    async () => (await project.json(['runs'])).filter(({ outcome }) => outcome === 'submitted').length === 3,
    'three submissions',
    60_000,
  );
  open();
  expect(reasons((await drained).reviews)).toEqual({ c: 'c.txt.' });
  expect(files()).toEqual(['a.txt', 'b.txt', 'shared.txt']);
});

test('dispatch protects the map too', async () => {
  const { project, add, user } = shop('echo >> agents/agent-map.json');
  user('git add agents/agent-map.json; git commit -qm Map');
  await add('a');
  await project.run(['dispatch'], { input: 'WAKE dev beads-a\n' });
  expect(reasons(await project.json(['reviews']))).toEqual({ a: 'agents/agent-map.json.' });
});
