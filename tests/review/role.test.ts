import { expect, test } from 'vitest';
import { statusOf } from '../fleet/agents.ts';
import { OWN_FILE, shop } from '../landing/shop.ts';
import type { LedgerKind } from '../support/project.ts';

/** The reviewer's script prints its close reason. */
function reviewed(verdict: string, fields: object = {}, kind?: LedgerKind) {
  const site = shop(OWN_FILE, {}, kind);
  const review = `cp "$ROUSE_PROMPT_FILE" "$HOME/review"; reason=$(${verdict}); echo mine > reviewer.txt; bd close "$ROUSE_BEAD_ID" --reason "$reason"`;
  site.project.setMap({
    dev: site.entry(`cp "$ROUSE_PROMPT_FILE" "$HOME/prompt"; ${OWN_FILE}`, { review: 'reviewer', ...fields }),
    reviewer: {
      agentId: 'reviewer',
      actor: 'rev',
      runner: 'command',
      command: ['sh', '-ec', review],
      maxAttempts: 1,
    },
  });
  return site;
}

test.each(['embedded', 'bd'] as const)(
  'on the %s ledger a reviewing role sees the work, asks for a change, and approves',
  async (kind) => {
    const verdict = `test "$(wc -l < a.txt)" = 2 && echo 'Approve: both lines' || echo 'Changes: a.txt needs two lines'`;
    const { project, add, drain, files, show, user } = reviewed(verdict, {}, kind);
    await add('a');
    expect(await drain()).toMatchObject({ ok: true, reviews: [], counts: { total: 3, done: 3 } });
    expect(user('cat "$HOME/prompt"')).toContain('asks for changes: a.txt needs two lines');
    expect(user('cat "$HOME/review"')).toContain('+work\n+work');
    expect([files(), show('a.txt')]).toEqual([['a.txt', 'shared.txt'], 'work\nwork']);
    expect((await project.json(['diff', 'beads-a'])).approval.by).toMatch(/^rev \(/);
  },
);

test.each([
  ['never agrees', `echo 'Changes: more'`, 'has sent it back 2 times'],
  ['hedges', `echo 'Approve once it has a test'`, 'came to no verdict'],
  ['fails', 'false', 'came to no verdict'],
])('when the reviewer %s, a person decides', async (_, verdict, reason) => {
  const { project, add, drain, files } = reviewed(verdict, { limits: { reviews: 2 } });
  await add('a');
  expect((await drain()).reviews).toMatchObject([{ reason: expect.stringContaining(reason) }]);
  expect(files()).toEqual(['shared.txt']);
  await project.ok(['approve', 'beads-a']);
  const { counts } = await drain();
  expect([await statusOf(project, 'beads-a'), counts.done]).toEqual(['closed', counts.total]);
});

test(`reviews count against the bead's budget`, async () => {
  const { add, drain, project } = reviewed(`echo 'Changes: more'`, { budget: { perBead: { runs: 2 } } });
  await add('a');
  expect((await drain()).parked).toMatchObject([{ beadId: 'beads-a' }]);
  expect((await project.json(['runs'])).map(({ role }) => role)).toEqual(['reviewer', 'dev']);
});

test('a review that a person has overtaken is closed, unread', async () => {
  const { project, add, drain } = reviewed(`echo 'Changes: more'`);
  await add('a');
  await project.ok(['pause', 'reviewer']);
  await drain();
  await project.ok(['approve', 'beads-a']);
  expect((await drain()).counts).toMatchObject({ total: 2, done: 2 });
  expect(await project.json(['runs', '--role', 'reviewer'])).toEqual([]);
});

test('init --review writes a reviewer with a soul', async () => {
  const { project, user } = shop();
  user('rm -r agents');
  await project.ok(['init', '--review', '--command', 'true']);
  expect(JSON.parse(user('cat agents/agent-map.json'))).toMatchObject({
    $defaults: { review: 'reviewer' },
    reviewer: { review: 'person' },
  });
  expect(user('cat agents/reviewer/SOUL.md')).toContain('Approve:');
  expect((await project.json(['status'])).roles).toHaveLength(4);
});
