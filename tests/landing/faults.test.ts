import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { statusOf } from '../fleet/agents.ts';
import { onBothLedgers, type LedgerKind } from '../support/project.ts';
import { tamper } from '../support/state.ts';
import { until } from '../support/wait.ts';
import { MERGE, OWN_FILE, shop } from './shop.ts';

const GIT = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();

/** A fleet whose one bead has been submitted, and whose check waits. */
async function inCheck(kind?: LedgerKind) {
  const it = shop(OWN_FILE, {}, kind);
  const { wait, open } = it.gate();
  it.inCheck(`touch "$HOME/checking"; ${wait}`);
  await it.add('one');
  const up = it.project.start(['up'], { env: { ROUSE_GRACE_SECONDS: '0' } });
  await it.exists('checking');
  return { ...it, up, open };
}

test("if a bead's branch is deleted before it lands, its agent runs again and no attempt is spent", async () => {
  const { up, open, user, drain, show, runs } = await inCheck();
  await up.stop();
  user('git branch -qD rouse/beads/beads-one');
  open();
  await drain();
  expect(await runs('one')).toMatchObject([{ outcome: 'returned' }, { outcome: 'done', attempt: 1 }]);
  expect(show('one.txt')).toBe('work');
});

test.each([
  ["just before the bead's branch is pushed", 'case "$*" in *update-ref*rouse/beads/*) HANG;; esac; RUN'],
  ["just after the bead's branch is pushed", 'RUN; case "$*" in *update-ref*rouse/beads/*) HANG;; esac'],
  [
    'just after the merge branch has moved',
    `RUN; case "$*" in *update-ref*${MERGE}*) '${GIT}' cat-file -e ${MERGE}:one.txt && HANG;; esac`,
  ],
])('after a kill %s, the agent does not run again and its work is there once', async (_, wrapper) => {
  const { project, add, gate, exists, drain, agents, show, user } = shop();
  const { wait, open } = gate();
  const script = wrapper
    .replace('RUN', `'${GIT}' "$@"; status=$?`)
    .replace('HANG', `{ touch "$HOME/hanging"; ${wait}; exit 1; }`);
  project.write('../bin/git', `#!/bin/sh\n${script}\nexit $status\n`, 0o755);
  project.env.ROUSE_LEASE_SECONDS = '6';
  await add('one');
  const up = project.start(['up'], { env: { PATH: `${project.base}/bin:${project.env.PATH}` } });
  await exists('hanging');
  const killed = up.stop('SIGKILL');
  open();
  await killed;
  expect(await drain()).toMatchObject({ ok: true, counts: { done: 1 } });
  expect([agents.ids().length, show('one.txt'), user(`git rev-list --count main..${MERGE}`)]).toEqual([
    1,
    'work',
    '1',
  ]);
});

test('a stale lock on the merge branch pauses the role, and neither an attempt nor a run is spent', async () => {
  const lock = `"$HOME/project/.git/refs/heads/${MERGE}.lock"`;
  const { project, add, drain, user, why, runs } = shop(`${OWN_FILE}; touch ${lock}`);
  await add('one');
  expect(await drain()).toMatchObject({
    ok: false,
    paused: [{ reason: expect.stringContaining('integration.lock') }],
  });
  expect(await why('one')).toContain('Git is failing, which spends no attempt');
  user(`rm ${lock}`);
  await project.ok(['resume']);
  await drain();
  expect(await runs('one')).toMatchObject([{ outcome: 'done' }]);
});

test('a remote that is away as the agent ends is waited for', async () => {
  const { project, add, user, entry, closed, runs } = shop();
  user('git clone -q --bare . ../remote.git');
  project.write(
    '../ssh',
    `#!/bin/sh\nif [ -e "$HOME/away" ]; then echo try >> "$HOME/away"; exit 255; fi\nfor last; do :; done; exec sh -c "$last"\n`,
    0o755,
  );
  project.setMap({
    dev: entry(`${OWN_FILE}; touch "$HOME/away"`, { repo: `host:${project.base}/remote.git` }),
  });
  await add('one');
  project.start(['up'], { env: { GIT_SSH_COMMAND: `${project.base}/ssh`, GIT_SSH_VARIANT: 'simple' } });
  await until(() => Number(user('cat "$HOME/away" 2>/dev/null | wc -l')) >= 5, 'several tries');
  user('rm "$HOME/away"');
  await closed('one');
  expect([await runs('one'), user(`git -C ../remote.git show ${MERGE}:one.txt`)]).toMatchObject([
    [{ outcome: 'done' }],
    'work',
  ]);
});

test('cancel withdraws a submission, and a retry lands its work', async () => {
  const { project, open, files, why, closed, checks } = await inCheck();
  await project.ok(['cancel', 'beads-one']);
  open();
  await until(async () => (await project.json(['status'])).landing[0].checking === 0, 'the check to end');
  expect([files(), checks(), await why('one')]).toEqual([
    ['shared.txt'],
    1,
    expect.stringContaining('parked. Cancelled by person'),
  ]);
  await project.ok(['retry', 'beads-one']);
  await closed('one');
});

onBothLedgers('a bead that a person closes while it is being checked', (kind) => {
  test('does not land', async () => {
    const { project, open, files, runs } = await inCheck(kind);
    // Plain bd leaves no sign, so only the reading just before the branch moves can find this.
    if (project.ledger) project.ledger.bd('close', 'beads-one');
    else await project.ok(['done', 'beads-one'], { env: { BD_ACTOR: 'dev-agent' } });
    open();
    await until(async () => (await project.json(['status'])).landing[0].checking === 0, 'the check to end');
    expect([files(), await runs('one')]).toMatchObject([['shared.txt'], [{ outcome: 'cancelled' }]]);
  });
});

test('work that release 0.1.0 had pushed and not yet checked lands without its agent', async () => {
  const { project, add, user, drain, agents, show } = shop();
  await add('one');
  user(
    'git switch -qc rouse/beads/beads-one; echo old > one.txt; git add one.txt; git commit -qm Work; git switch -q main',
  );
  const progress = { beadId: 'beads-one', attempts: 0, handoffs: 0, questions: 0, checkpoint: 'Written' };
  tamper(project, `INSERT INTO progress VALUES ('beads-one', NULL, NULL, '${JSON.stringify(progress)}')`);
  await drain();
  expect([agents.ids(), show('one.txt'), await statusOf(project, 'beads-one')]).toEqual([
    [],
    'old',
    'closed',
  ]);
});

test.each(['SIGKILL', 'SIGTERM'] as const)(
  'without a merge branch, %s during the check costs only the check',
  async (signal) => {
    const { project, add, gate, inCheck, exists, drain, agents, runs } = shop(OWN_FILE, { merge: undefined });
    const { wait, open } = gate();
    inCheck(`touch "$HOME/checking"; ${wait}`);
    Object.assign(project.env, { ROUSE_LEASE_SECONDS: '6', ROUSE_GRACE_SECONDS: '0' });
    await add('one');
    const up = project.start(['up']);
    await exists('checking');
    await up.stop(signal);
    open();
    await drain();
    expect(await runs('one')).toMatchObject([{ outcome: 'returned' }, { outcome: 'done', attempt: 1 }]);
    expect(agents.ids()).toHaveLength(1);
  },
);

test('without a merge branch, a bead that is split after changing files closes with its children', async () => {
  const { project, entry, add, drain, agents } = shop();
  const split = ['sh', '-c', 'echo plan > plan.txt; bd create part --parent "$ROUSE_BEAD_ID" --labels qa'];
  project.setMap({
    dev: entry('', { merge: undefined, command: split }),
    qa: entry(OWN_FILE, { merge: undefined, agentId: 'qa' }),
  });
  await add('one');
  expect(await drain()).toMatchObject({ runs: { 'handed-off': 1, done: 1 }, counts: { done: 2 } });
  expect(agents.ids()).toHaveLength(1);
});

test('a bead that is split without seeing a note goes back to its agent, and its work lands', async () => {
  const { project, entry, add, gate, exists, files } = shop();
  const { wait, open } = gate();
  const split = `echo plan > plan.txt; touch "$HOME/began"; ${wait}; bd create part --parent $id --labels qa`;
  project.setMap({
    dev: entry(`if grep -q 'Also this' "$ROUSE_PROMPT_FILE"; then echo also > also.txt; else ${split}; fi`),
    qa: entry(OWN_FILE, { agentId: 'qa' }),
  });
  await add('one');
  const drain = project.start(['drain']);
  await exists('began');
  await project.ok(['tell', 'beads-one', 'Also this']);
  open();
  expect(await drain.ended).toMatchObject({ status: 0 });
  expect(files()).toEqual(['also.txt', 'part.txt', 'plan.txt', 'shared.txt']);
});

test('a note that comes while git fails is seen before the work lands', async () => {
  const lock = `"$HOME/project/.git/refs/heads/${MERGE}.lock"`;
  const { project, add, drain, user, runs } = shop(
    `${OWN_FILE}; grep -q 'Also this' "$ROUSE_PROMPT_FILE" || touch ${lock}`,
  );
  await add('one');
  await drain();
  await project.ok(['tell', 'beads-one', 'Also this']);
  user(`rm ${lock}`);
  await project.ok(['resume']);
  await drain();
  expect(await runs('one')).toMatchObject([{ outcome: 'returned' }, { outcome: 'done' }]);
  expect(user(`git rev-list --count main..${MERGE}`)).toBe('1');
});
