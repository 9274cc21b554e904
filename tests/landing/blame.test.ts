import { expect, test } from 'vitest';
import { until } from '../support/wait.ts';
import { meet, MERGE, numbered, OWN_FILE, shop } from './shop.ts';

const breakMain = 'echo BROKEN > base.txt; git add base.txt; git commit -qm Break';
const mendMain = 'git rm -q base.txt; git commit -qm Mend';

test('a lone bead costs one check, and becomes one commit with its title, reason and trailers', async () => {
  const { project, add, drain, user, checks, runs } = shop(
    'for n in 1 2; do echo $n >> own.txt; git add -A; git commit -qm "Step $n"; done; bd close $id --reason "Counted to two"',
  );
  await add('count');
  expect(await drain()).toMatchObject({ ok: true, runs: { done: 1 } });
  const [{ id }] = await runs('count');
  expect(user(`git log --format='%an: %B' main..${MERGE}`)).toBe(
    `dev-agent: count\n\nCounted to two\n\nBead: beads-count\nRun: ${id}`,
  );
  expect([checks(), user('git log --format=%s main..rouse/beads/beads-count')]).toEqual([
    1,
    'Step 2\nStep 1',
  ]);
  expect(await project.json(['verify'])).toMatchObject({ ok: true, records: 2 });
});

test('finished runs free their slots, wait by priority, and share a check whose output each one keeps', async () => {
  const { project, add, gate, inCheck, user, checks, why, closed, exists } = shop(OWN_FILE, {
    concurrency: 1,
  });
  const { wait, open } = gate();
  inCheck(`if [ -e first.txt ]; then touch "$HOME/checking"; ${wait}; fi; ls *.txt`);
  await add('first');
  project.start(['up']);
  await exists('checking');
  for (const [title, priority] of [
    ['late', 3],
    ['urgent', 0],
    ['usual', 2],
  ] as const) {
    await project.seed([{ id: `beads-${title}`, title, labels: ['dev'], priority }]);
    await until(async () => (await why(title)).includes('waits to be checked'), `${title} to be submitted`);
  }
  expect(await project.ok(['status'])).toContain('4 beads are in its queue (1 being checked)');
  const before = checks();
  open();
  await closed('late');
  expect([user(`git log --reverse --format=%s main..${MERGE}`), checks() - before]).toEqual([
    'first\nurgent\nusual\nlate',
    1,
  ]);
  for (const id of ['beads-urgent', 'beads-late'])
    expect(await project.evidence(id, 'verify.log')).toContain('usual.txt');
});

test('a batch with a bad change is split, the rest land, and only its agent is charged', async () => {
  const work = `${meet(6)}; if [ $name = bad ]; then echo BROKEN; else echo work; fi > $name.txt`;
  const { project, add, drain, files, why, runs } = shop(work, { concurrency: 6, maxAttempts: 1 });
  await add(...numbered(3), 'bad', 'y1x', 'y2x');
  expect(await drain()).toMatchObject({ runs: { done: 5, failed: 1 }, parked: [{ beadId: 'beads-bad' }] });
  expect(files()).toHaveLength(6);
  expect(await why('bad')).toContain(
    `failed with status 1 with this work on ${MERGE}, which passes by itself`,
  );
  expect((await runs('bad'))[0].failure.message).toContain('bad.txt:BROKEN');
  await project.ok(['verify']);
});

test('a check that fails once by chance is run again, costs no run, and is recorded as flaky', async () => {
  const { project, add, drain, inCheck, runs, agents } = shop();
  inCheck('test -e "$HOME/once" || { touch "$HOME/once"; echo Unlucky; exit 1; }');
  await add('sound');
  expect([(await drain()).runs, agents.ids().length]).toEqual([{ done: 1 }, 1]);
  expect(await runs('sound')).toMatchObject([{ landing: { flaky: true } }]);
  expect(await project.evidence('beads-sound', 'verify-1-stack.log')).toContain('Unlucky');
  expect(await project.evidence('beads-sound', 'landing.json')).toContain('the check is flaky');
});

test('work that fails only together with other work goes back with that said, and spends no attempt', async () => {
  const work = `if grep -q 'fails only together with beads-' "$ROUSE_PROMPT_FILE"; then mv $name.txt mended.txt; else ${meet(2)}; ${OWN_FILE}; fi`;
  const { add, drain, inCheck, files } = shop(work, { maxAttempts: 1 });
  inCheck('test ! -e left.txt -o ! -e right.txt || exit 1');
  await add('left', 'right');
  expect(await drain()).toMatchObject({ ok: true, runs: { done: 2, returned: 1 } });
  expect(files()).toContain('mended.txt');
});

test('on a base that is already red, five runs are made, nothing is parked, and all land after the fix', async () => {
  const { project, add, drain, user, agents, files, why } = shop();
  user(breakMain);
  await add(...numbered(10));
  const first = await drain();
  expect(first).toMatchObject({
    ok: false,
    parked: [],
    paused: [{ kind: 'red', reason: expect.stringContaining('base.txt:BROKEN') }],
  });
  // The bead that was added last goes first, and gets a second try.
  expect(agents.ids().slice(2)).toEqual(['beads-n9x', 'beads-n9x', 'beads-n8x']);
  expect(await why('n0x')).toContain('is kept until the check can pass, and has spent no attempt');

  user(mendMain);
  await project.ok(['resume']);
  expect(await drain()).toMatchObject({ ok: true, counts: { done: 10 } });
  expect([agents.ids().length, files().length]).toEqual([11, 11]);
});

test.each([1, 2])(
  'a bead that turns a red base green on its try %i lands, and frees the others',
  async (tries) => {
    const fix = `echo try >> "$HOME/tries"; test $(wc -l < "$HOME/tries") -lt ${tries} || rm base.txt; echo tried > fix.txt`;
    const { add, drain, user, files } = shop(`if [ $name = fix ]; then ${fix}; else ${OWN_FILE}; fi`, {
      maxAttempts: 1,
    });
    user(breakMain);
    await add(...numbered(4), 'fix');
    expect(await drain()).toMatchObject({ ok: true, counts: { done: 5 } });
    expect(files()).not.toContain('base.txt');
  },
);

test('a fix on main reaches a kept submission when it is retried, and its agent does not run again', async () => {
  const { project, add, drain, user, agents, show } = shop('echo work > work.txt');
  user(breakMain);
  await add('lone');
  expect(await drain()).toMatchObject({ ok: false, parked: [], landing: [{ tip: 'red', kept: 1 }] });
  const runs = agents.ids().length;
  user(mendMain);
  await project.ok(['retry', '--all']);
  expect([(await drain()).ok, agents.ids().length, show('work.txt')]).toEqual([true, runs, 'work']);
});

test('eight agents that append to one changelog all land, and each resolves one conflict', async () => {
  const work = `if grep -q '^<<<<<<<' shared.txt; then sed -i '/^[<=>]\\{7\\}/d' shared.txt; else ${meet(8)}; echo $name >> shared.txt; fi`;
  const { add, drain, show } = shop(work, { concurrency: 8, maxAttempts: 1 });
  await add(...numbered(8));
  expect(await drain()).toMatchObject({ ok: true, runs: { done: 8, returned: 7 } });
  expect(show('shared.txt').split('\n').sort()).toEqual([...numbered(8), 'start']);
});

test("leaving a conflict's markers spends an attempt, and the repository's merge=union avoids the conflict", async () => {
  const work = `grep -q '^<<<<<<<' shared.txt || { ${meet(2)}; echo $name >> shared.txt; }`;
  const careless = shop(work, { maxAttempts: 1 });
  await careless.add('left', 'right');
  expect(await careless.drain()).toMatchObject({
    runs: { done: 1, returned: 1, failed: 1 },
    parked: [{ reason: expect.stringContaining('conflict markers') }],
  });

  const united = shop(work);
  united.user('echo "shared.txt merge=union" > .gitattributes; git add .gitattributes; git commit -qm Unite');
  await united.add('left', 'right');
  expect((await united.drain()).runs).toEqual({ done: 2 });
});

test.each([
  ['an empty folder', 'mkdir empty', 'test -d empty'],
  [
    'a file that git ignores',
    'echo vendor/ > .gitignore; mkdir -p src/vendor; touch src/vendor/lib.js',
    'test -e src/vendor/lib.js',
  ],
])('work whose check needs %s, which no commit holds, is not closed', async (_, work, needs) => {
  const { add, drain, inCheck, files } = shop(`${work}; touch uses`, { maxAttempts: 1 });
  inCheck(`test ! -e uses || ${needs} || exit 1`);
  await add('needy');
  expect([(await drain()).runs, files()]).toEqual([{ failed: 1 }, ['shared.txt']]);
});

test('with batch: 1 each bead is checked alone, and its check has its id', async () => {
  const { add, drain, inCheck, files } = shop(`${meet(3)}; test $name = idle || touch $id.done`, {
    batch: 1,
    concurrency: 3,
    maxAttempts: 1,
  });
  inCheck('test -z "$ROUSE_BEAD_ID" || test -e "$ROUSE_BEAD_ID.done" || exit 1');
  await add('one', 'two', 'idle');
  expect(await drain()).toMatchObject({ runs: { done: 2, failed: 1 }, parked: [{ beadId: 'beads-idle' }] });
  expect(files()).toEqual(['beads-one.done', 'beads-two.done', 'shared.txt']);
});

test('dispatch lands its beads in its own process, with no Redis', async () => {
  const { project, add, files } = shop();
  const ids = await add('one', 'two');
  const { stderr } = await project.run(['dispatch'], {
    input: `WAKE dev ${ids.join(' ')}`,
    env: { REDIS_URL: '/nonexistent' },
  });
  expect([stderr, files()]).toEqual([
    'beads-one: done\nbeads-two: done\n',
    ['one.txt', 'shared.txt', 'two.txt'],
  ]);
});

test('a lone bead on a red base pauses its role, and a new bead that mends the check lifts that', async () => {
  const { project, add, drain, user, files } = shop(
    `${OWN_FILE}; test $name != fix || echo mended > shared.txt`,
  );
  user('echo BROKEN > shared.txt; git commit -qam Break');
  await add('one');
  expect((await drain()).paused).toMatchObject([{ reason: expect.stringContaining('no bead is left') }]);
  expect((await project.json(['inbox'])).items).toMatchObject([
    { kind: 'red-base', output: expect.stringContaining('BROKEN') },
    { kind: 'paused', pause: { kind: 'red' } },
  ]);
  await add('fix');
  expect(await drain()).toMatchObject({ ok: true });
  expect(files()).toEqual(['fix.txt', 'one.txt', 'shared.txt']);
});
