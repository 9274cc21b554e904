import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { FileLock } from '../../shared/support/file-lock.ts';
import { HOUR } from '../../shared/support/time.ts';
import { startUp } from '../api/client.ts';
import { statusOf } from '../fleet/agents.ts';
import { meet, MERGE, numbered, OWN_FILE, shop } from '../landing/shop.ts';
import { jumpingClock } from '../support/clock.ts';
import { until } from '../support/wait.ts';

const KEEP_PROMPT = `cp "$ROUSE_PROMPT_FILE" "$HOME/prompt"; ${OWN_FILE}`;

test.each(['embedded', 'bd'] as const)(
  'on the %s ledger nothing lands unapproved, a rejection reaches the agent, and an approval is for one commit',
  async (kind) => {
    const { project, add, drain, files, show, user, why, checks } = shop(
      KEEP_PROMPT,
      { review: 'Person' },
      kind,
    );
    await add('a');
    const first = await drain();
    expect(first).toMatchObject({ ok: true, reviews: [{ beadId: 'beads-a' }] });
    expect(files()).toEqual(['shared.txt']);
    expect(await why('a')).toContain('waits for a review');
    expect(await project.ok(['diff', 'beads-a'])).toMatch(
      /'sh check.sh' passed[^]*added\t\+1\t-0\ta.txt[^]*\n\+work\n/,
    );

    await project.ok(['reject', 'beads-a', 'Say it twice, $(please)']);
    const [{ commit }] = (await drain()).reviews;
    expect(user('cat "$HOME/prompt"')).toContain('asks for changes: Say it twice, $(please)');
    const stale = await project.run(['approve', 'beads-a', '--commit', first.reviews[0].commit]);
    expect(stale).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(`is now ${commit.slice(0, 12)}`),
    });
    await drain();
    expect(files()).toEqual(['shared.txt']);

    const before = checks();
    await project.ok(['approve', 'beads-a', '--commit', commit.slice(0, 8)], { env: { BD_ACTOR: 'ada' } });
    await drain();
    expect([show('a.txt'), await statusOf(project, 'beads-a'), checks()]).toEqual([
      'work\nwork',
      'closed',
      before,
    ]);
    const [run] = await project.json(['runs', 'beads-a']);
    expect(JSON.stringify(await project.json(['evidence', run.id]))).toContain(
      `Approved by ada, for the commit ${commit}`,
    );
    expect(await project.ok(['verify'])).toContain('Intact');
  },
);

test('work in review holds nothing up, an approval survives a restacking, and nobody is asked about failing or empty work', async () => {
  const work = `case $name in bad) echo BROKEN > bad.txt;; empty) ;; *) ${OWN_FILE};; esac`;
  const { project, add, drain, files } = shop(work, { review: 'person', concurrency: 1, maxAttempts: 1 });
  await add('a', 'b', 'bad', 'empty');
  const { reviews, parked } = await drain();
  expect(reviews.map(({ beadId }) => beadId).sort()).toEqual(['beads-a', 'beads-b']);
  expect([parked[0].beadId, await statusOf(project, 'beads-empty')]).toEqual(['beads-bad', 'closed']);
  expect((await project.run(['approve', 'beads-bad'])).stderr).toContain('There is nothing to approve');

  await project.ok(['approve', 'beads-b']);
  await drain();
  await project.ok(['approve', 'beads-a']);
  expect((await drain()).reviews).toEqual([]);
  expect(files()).toEqual(['a.txt', 'b.txt', 'shared.txt']);
});

test('a drain counts the work that it lands or sends back, however long ago that was done', async () => {
  const { project, add, drain } = shop('echo $name > shared.txt', { review: 'person' });
  const clock = jumpingClock(project.base);
  Object.assign(project.env, clock.env);
  await add('a', 'b');
  expect((await drain()).runs).toEqual({ submitted: 2 });
  clock.jump(8 * HOUR);
  for (const id of ['beads-a', 'beads-b']) await project.ok(['approve', id]);
  expect((await drain()).runs).toEqual({ done: 1, returned: 1, submitted: 1 });
});

test('an approval does not survive another run of the agent', async () => {
  const { project, add, drain, files } = shop(OWN_FILE, { review: 'person' });
  await add('a');
  await drain();
  await project.ok(['approve', 'beads-a']);
  await project.ok(['tell', 'beads-a', 'One more thing']);
  expect((await drain()).reviews).toHaveLength(1);
  expect(files()).toEqual(['shared.txt']);
});

test('work in review is in the Inbox, and never lands once its bead is dropped', async () => {
  const { project, add, drain, files, runs } = shop(OWN_FILE, { review: 'person' });
  await add('a');
  await drain();
  expect((await project.json(['inbox'])).items).toMatchObject([{ kind: 'review', beadId: 'beads-a' }]);
  await project.ok(['drop', 'beads-a']);
  expect((await project.json(['inbox'])).total).toBe(0);
  await drain();
  expect([files(), (await runs('a'))[0].outcome]).toEqual([['shared.txt'], 'cancelled']);
});

test('a revert takes one bead out of the middle of ten, or names the later bead that needs it', async () => {
  const work = `${OWN_FILE}; case $name in n7x) echo n2x.txt > needs;; n8x) echo more >> n3x.txt;; esac`;
  const { project, add, files, inCheck, user, closed } = shop(work, { concurrency: 1, batch: 1 });
  inCheck('test ! -e needs || cat $(cat needs) || exit 1');
  project.start(['up']);
  for (const title of numbered(10)) {
    await add(title);
    await closed(title);
  }

  expect(await project.ok(['revert', 'beads-n5x'])).toContain('Reverted beads-n5x');
  expect(files().filter((name) => name.endsWith('x.txt'))).toHaveLength(9);
  expect(files()).not.toContain('n5x.txt');
  expect(user(`git log -1 --format=%B ${MERGE}`)).toMatch(/^Revert: n5x\n\nReverts: beads-n5x/);
  await expect.poll(() => statusOf(project, 'beads-n5x')).toBe('blocked');
  expect(await project.json(['list', '--parked'])).toMatchObject([
    { reason: expect.stringContaining('reverted its work') },
  ]);
  expect((await project.run(['revert', 'beads-n5x'])).stderr).toContain('that has been done');

  const tip = user(`git rev-parse ${MERGE}`);
  expect((await project.run(['revert', 'beads-n2x'])).stderr).toMatch(
    /not reverted. beads-n7x landed later, and needs it[^]*n2x.txt/,
  );
  expect((await project.run(['revert', 'beads-n3x'])).stderr).toMatch(
    /not reverted. beads-n8x landed later[^]*n3x.txt/,
  );
  expect([user(`git rev-parse ${MERGE}`), await statusOf(project, 'beads-n2x')]).toEqual([tip, 'closed']);
  expect((await project.json(['status'])).landing).toMatchObject([{ tip: 'green', submissions: 0 }]);
  expect(await project.ok(['verify'])).toContain('Intact');
});

test.each(['embedded', 'bd'] as const)(
  'on the %s ledger, rejecting landed work takes it out, and its agent goes on from it',
  async (kind) => {
    const { project, add, drain, show, user } = shop(KEEP_PROMPT, {}, kind);
    await add('a');
    await drain();
    expect(await project.ok(['reject', 'beads-a', 'Twice, please'])).toContain('is in the merge queue');
    expect(await drain()).toMatchObject({ ok: true, runs: { done: 1 } });
    expect(user('cat "$HOME/prompt"')).toContain('Twice, please');
    expect(user(`git log --format=%s ${MERGE}`).split('\n')).toEqual(['a', 'Revert: a', 'a', 'Start']);
    expect([show('a.txt'), await statusOf(project, 'beads-a')]).toEqual(['work\nwork', 'closed']);
  },
);

test(`a revert takes out all of a bead's commits, and never another's`, async () => {
  const { project, add, drain, files, user } = shop(
    `case $name in a) ${OWN_FILE};; *) echo same > fix.txt; ${meet(2)};; esac`,
    {},
    'bd',
  );
  await add('a');
  await drain();
  await project.ok(['bd', 'reopen', 'beads-a']);
  await add('first', 'second');
  await drain();
  const landed = user(`git log --format=%s ${MERGE}`).split('\n');
  expect(landed.filter((title) => title === 'a')).toHaveLength(2);
  const twin = landed.includes('first') ? 'second' : 'first';
  expect((await project.run(['revert', `beads-${twin}`])).stderr).toContain('has landed no commit of it');
  await project.ok(['revert', 'beads-a']);
  await drain();
  expect(files()).toEqual(['fix.txt', 'shared.txt']);
});

test('a landing or a revert is not shown as over before its bead is, so what is shown can be acted on', async () => {
  const { project, add, gate, inCheck, exists, user } = shop();
  const lock = new FileLock(join(project.stateDir, 'write.lock'));
  onTestFinished(() => lock.close());
  const change = () => api.get('/api/beads/beads-a/diff');
  /** Keeps the ledger locked from the check on, until the run has its outcome. Returns the states before and after. */
  async function statesAround(outcome: string, when: string, begin: () => Promise<unknown>) {
    const { wait, open } = gate(outcome);
    inCheck(`if ${when}; then touch "$HOME/${outcome}"; ${wait}; fi`);
    await begin();
    await exists(outcome);
    await until(() => lock.tryTake(), 'the lock');
    open();
    await until(async () => (await api.get('/api/runs')).items[0].outcome === outcome, outcome, 60_000);
    const { state } = await change();
    lock.release();
    return [state, await until(() => change().then((now) => now.state !== state && now.state), 'the bead')];
  }

  const api = await startUp(project);
  expect(await statesAround('done', '[ -e a.txt ]', () => add('a'))).toEqual(['queued', 'landed']);
  const { version: expected } = await change();
  // Otherwise the revert would give a tree that is known to pass.
  user(
    `git worktree add -q ../theirs ${MERGE}; cd ../theirs; touch b; git add b; git commit -qm B; cd -; git worktree remove ../theirs`,
  );
  const revert = () => api.post('/api/beads/beads-a/revert', { expected });
  expect(await statesAround('reverted', '[ ! -e a.txt ]', revert)).toEqual(['reverting', 'reverted']);
});
