import { expect, test } from 'vitest';
import { until } from '../support/wait.ts';
import { MERGE, OWN_FILE, shop } from './shop.ts';

const commit = (file: string, text = file) =>
  `echo ${text} > ${file}; git add ${file}; git commit -qm 'Write ${file}'`;
/** Each agent notes what it saw. */
const SEES = `cat *.txt > "$HOME/$name.saw"; ${OWN_FILE}`;

test.each([
  ['merge', `git merge -q --no-ff ${MERGE} -m Take`],
  ['squash', `git merge -q --squash ${MERGE}; git commit -q --no-edit`],
  ['squash under a message of their own', `git merge -q --squash ${MERGE}; git commit -qm Take`],
  ['rebase', `git switch -qc copy ${MERGE}; git rebase -q main; git switch -q main; git merge -q copy`],
  [
    'cherry-pick, reworded',
    `for c in $(git rev-list --reverse main..${MERGE}); do git cherry-pick -n $c; git commit -qm Pick; done`,
  ],
])(
  'after a person takes the work by %s and edits it, agents see that, and the next squash is clean',
  async (_, take) => {
    const { project, add, drain, user, files } = shop(SEES);
    await add('one', 'two');
    await drain();
    user(
      `${commit('early.txt')}; ${take}; ${commit('one.txt', 'edited')}; git rm -q two.txt; git commit -qm Remove`,
    );
    const main = user('git rev-parse main');
    const objects = user('git count-objects');
    expect(await project.ok(['report'])).not.toContain('to merge');
    expect(await project.ok(['status'])).toContain(`${MERGE} is 0 ahead of main`);
    expect(user('git count-objects')).toBe(objects);
    await add('three');
    expect((await drain()).ok).toBe(true);
    expect([user('cat "$HOME/three.saw"'), user('git rev-parse main')]).toEqual([
      'early.txt\nedited\nstart',
      main,
    ]);
    expect(files()).toEqual(['early.txt', 'one.txt', 'shared.txt', 'three.txt']);
    expect(await project.ok(['status'])).toContain(`${MERGE} is 1 ahead of main and 0 behind it`);
    expect(user(`git merge -q --squash ${MERGE} >/dev/null; git diff --cached --name-only`)).toBe(
      'three.txt',
    );
  },
);

test('a squash that was edited in the same commit, while later work changed the same file, is no conflict', async () => {
  const { add, drain, user, show } = shop(
    `if [ $name = one ]; then seq 9 > list.txt; else sed -i s/9/nine/ list.txt; fi`,
  );
  await add('one');
  await drain();
  const first = user(`git rev-parse ${MERGE}`);
  await add('two');
  await drain();
  user(`git merge -q --squash ${first}; sed -i s/1/one/ list.txt; git commit -qa --no-edit`);
  await drain();
  expect(show('list.txt').split('\n').join()).toBe('one,2,3,4,5,6,7,8,nine');
});

test("a commit that is amended after it was followed is replaced, and undoing a merge loses no bead's work", async () => {
  const { project, add, drain, user, show, files } = shop();
  user(commit('mine.txt', 'draft'));
  await add('one');
  await drain();
  user('echo final > mine.txt; git commit -qa --amend --no-edit');
  expect((await project.json(['status'])).landing).toMatchObject([{ base: { name: 'main', behind: 1 } }]);
  await drain();
  expect(show('mine.txt')).toBe('final');

  user(`git merge -q --squash ${MERGE}; git commit -qm Take`);
  await drain();
  user('git reset -q --hard HEAD~1');
  expect(await drain()).toMatchObject({ landing: [{ base: { ahead: 1, behind: 0 } }] });
  expect(files()).toEqual(['mine.txt', 'one.txt', 'shared.txt']);
});

test('work starts from `base`, which init writes, and never from the private branch that is checked out', async () => {
  const { project, add, drain, user, files } = shop();
  user(`git switch -qc private; ${commit('secret.txt')}`);
  for (const title of ['one', 'two']) {
    await add(title);
    await drain();
    expect(files()).toEqual([`${title}.txt`, 'shared.txt'].sort());
    user(`git branch -qD ${MERGE}`);
  }
  expect(await project.ok(['init', '--map', 'other/agent-map.json'])).toContain(
    'Work starts from main ("base")',
  );
  expect(user('cat other/agent-map.json')).toContain('"base": "main"');

  user('git branch -m main trunk');
  await add('three');
  expect((await drain()).paused).toMatchObject([
    { reason: expect.stringContaining('private, trunk. Name one as "base"') },
  ]);
});

test("a base on a remote is fetched, and the user's own refs stay as they are", async () => {
  const { add, drain, user, files } = shop(OWN_FILE, { base: 'origin/develop' });
  user(
    `git clone -q . ../origin; git remote add origin ../origin; cd ../origin; git switch -qc develop; ${commit('theirs.txt')}`,
  );
  const refs = () => user('git for-each-ref | grep -v refs/heads/rouse/');
  const before = refs();
  await add('one');
  await drain();
  user(`cd ../origin; ${commit('later.txt')}`);
  await drain();
  expect([files(), refs()]).toEqual([['later.txt', 'one.txt', 'shared.txt', 'theirs.txt'], before]);
});

test('a real conflict with the base is shown before any agent runs, and merging by hand ends it', async () => {
  const { project, add, drain, user, agents, show } = shop('echo $name > shared.txt');
  await add('one');
  await drain();
  user(commit('shared.txt', 'mine'));
  await add('two');
  expect(await drain()).toMatchObject({
    ok: false,
    landing: [{ problem: expect.stringContaining('conflicts with main, in: shared.txt') }],
  });
  expect((await project.json(['inbox'])).items[0]).toMatchObject({
    kind: 'base-conflict',
    base: 'main',
    problem: 'conflict',
    roles: ['dev'],
  });
  expect(agents.ids()).toEqual(['beads-one']);
  user(`git merge -q -X ours ${MERGE} -m Resolve`);
  await project.ok(['resume']);
  expect([(await drain()).ok, show('shared.txt')]).toEqual([true, 'two']);
});

test('a merge branch that was not cut from the base needs one decision', async () => {
  const { project, add, drain, user, agents, files } = shop();
  user(`git switch -qc private; ${commit('secret.txt')}; git branch ${MERGE}`);
  await add('one');
  expect((await drain()).paused).toMatchObject([
    { reason: expect.stringContaining('was not cut from main') },
  ]);
  expect(agents.ids()).toEqual([]);
  await project.ok(['resume']);
  await add('two');
  expect([(await drain()).ok, files()]).toEqual([true, ['one.txt', 'secret.txt', 'shared.txt', 'two.txt']]);
});

test.each(['runs', 'waits'])(
  'work that a person drops stays out, also under a bead that %s meanwhile',
  async (when) => {
    const drop = `git -C "$HOME/project" branch -f ${MERGE} main`;
    const later = when === 'runs' ? drop : `grep -q ANSWER "$ROUSE_PROMPT_FILE" || rouse ask $id Well`;
    const { project, add, drain, user, files } = shop(
      `echo work > $name.txt; if [ $name = next ]; then ${later}; fi`,
    );
    await add('bad');
    await drain();
    await add('next');
    await drain();
    if (when === 'waits') {
      user(drop);
      await project.ok(['answer', 'beads-next', 'Go on']);
      await drain();
    }
    expect([files(), user(`git log --format=%s main..${MERGE}`)]).toEqual([
      ['next.txt', 'shared.txt'],
      'next',
    ]);
  },
);

test('a commit that is amended while the check that followed it runs is replaced all the same', async () => {
  const { project, add, user, inCheck, gate, exists, closed, files } = shop(
    `${OWN_FILE}; [ $name = two ] || { cd "$HOME/project"; ${commit('draft.txt')}; }`,
  );
  const { wait, open } = gate();
  inCheck(`touch "$HOME/checking"; ${wait}`);
  await add('one');
  project.start(['up']);
  await exists('checking');
  user('git mv draft.txt final.txt; git commit -q --amend --no-edit');
  await add('two');
  await until(() => files().includes('final.txt'), 'the branch to follow');
  open();
  await Promise.all([closed('one'), closed('two')]);
  expect(files()).toEqual(['final.txt', 'one.txt', 'shared.txt', 'two.txt']);
});

test('a commit that is removed from the base and brought back returns to the merge branch, and can go again', async () => {
  const { add, drain, user, files } = shop();
  const mine = user(`${commit('mine.txt')}; git rev-parse HEAD`);
  await add('one');
  await drain();
  const holds = [];
  for (const target of [`${mine}^`, mine, `${mine}^`]) {
    user(`git reset -q --hard ${target}`);
    await drain();
    holds.push(files().join());
  }
  expect(holds).toEqual(['one.txt,shared.txt', 'mine.txt,one.txt,shared.txt', 'one.txt,shared.txt']);
});
