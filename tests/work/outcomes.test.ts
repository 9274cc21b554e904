import { expect, test } from 'vitest';
import { gate, loggingAgents, statusOf } from '../fleet/agents.ts';
import { createProject, onBothLedgers, type Project } from '../support/project.ts';
import { until } from '../support/wait.ts';

const DEV = { labels: ['dev'] };
const ANSWERED = `grep -q 'ANSWER:' "$ROUSE_PROMPT_FILE"`;
const outcomesOf = async (project: Project, ...bead: string[]) =>
  (await project.json(['runs', ...bead])).map(({ outcome }: { outcome: string }) => outcome).reverse();

/** Agents that close only if their script says so. */
function team(project: Project, scripts: Record<string, string | [string, object]>) {
  const agents = loggingAgents(project);
  const entries = Object.entries(scripts).map(([label, given]) => {
    const [text, more] = typeof given === 'string' ? [given, {}] : given;
    return [label, agents.entry({ closeOnSuccess: false, ...more }, `id=$ROUSE_BEAD_ID; ${text}`)];
  });
  project.setMap(Object.fromEntries(entries));
  return agents;
}

onBothLedgers('a run', (kind) => {
  test('of eng-mgr triages by labelling or splitting, and a split bead closes with its last child', async () => {
    const project = createProject(kind);
    const split = `first=$(bd create Build --parent $id -l dev --silent); bd create Check --parent $id -l qa --deps $first; sleep 0.5; rouse runs 2>&1; bd list --json | grep -c in_progress`;
    const agents = team(project, {
      'eng-mgr': [`if [ $id = beads-big ]; then ${split}; else bd label add $id dev; fi`, { concurrency: 1 }],
      dev: 'bd close $id',
      qa: 'bd close $id',
    });
    await project.seed([{ id: 'beads-big', labels: ['eng-mgr'], priority: 0 }, { id: 'beads-small' }]);
    expect((await project.json(['drain'])).runs).toEqual({ done: 3, 'handed-off': 2 });
    expect(await project.ok(['logs', 'beads-big']), 'claims while the children are held').toMatch(/\n1$/);
    expect(
      agents
        .starts()
        .filter(({ id }) => id !== 'beads-small')
        .map(({ actor }) => actor),
    ).toEqual(['eng-mgr-agent', 'dev-agent', 'qa-agent']);
    expect((await project.json(['status'])).counts).toMatchObject({ total: 4, done: 4 });
  });

  test('that asks frees its slot, is not woken by its own comments, and is woken once by the answer', async () => {
    const project = createProject(kind);
    const ask = `if ${ANSWERED}; then bd close $id --reason "$(cat draft)"; else echo 'So far' > draft; bd comments add $id 'Thinking'; rouse ask $id 'Which port?'; fi`;
    const agents = team(project, {
      dev: [`if [ $id = beads-asks ]; then ${ask}; else bd close $id; fi`, { concurrency: 1 }],
    });
    await project.seed([
      { id: 'beads-asks', ...DEV },
      { id: 'beads-next', ...DEV },
    ]);
    expect(await project.json(['drain'])).toMatchObject({
      ok: true,
      runs: { waiting: 1, done: 1 },
      questions: 1,
    });
    expect(await project.ok(['why', 'beads-asks'])).toContain('waits for an answer: Which port?');

    project.start(['up'], { env: { ROUSE_POLL_SECONDS: '1' } });
    if (project.ledger) project.ledger.bd('comments', 'add', 'beads-asks', 'ANSWER: 8080');
    else await project.ok(['answer', 'beads-asks', '8080']);
    await until(async () => (await statusOf(project, 'beads-asks')) === 'closed', 'the close');
    expect(agents.ids()).toEqual(['beads-asks', 'beads-next', 'beads-asks']);
    expect((await project.beads()).get('beads-asks').close_reason).toBe('So far');
  });

  test('can ask another role, and two roles with one slot each can ask each other', async () => {
    const project = createProject(kind);
    const work = `if grep -q "^# $id: Question on" "$ROUSE_PROMPT_FILE"; then bd close $id --reason "Says $BD_ACTOR"; elif ${ANSWERED}; then bd close $id; else rouse ask $id 'Well?'; fi`;
    team(project, {
      dev: [work, { concurrency: 1, answeredBy: 'qa' }],
      qa: [work, { concurrency: 1, answeredBy: 'dev' }],
    });
    const [dev] = await project.seed([DEV, { labels: ['qa'] }]);
    expect((await project.json(['drain'])).runs).toEqual({ waiting: 2, done: 4 });
    expect((await project.beads()).get(dev!).comments[1]).toMatchObject({
      author: 'qa-agent',
      text: 'ANSWER: Says qa-agent',
    });
  });

  test('that is cancelled is stopped and parked, and one whose bead a person closes is stopped', async () => {
    const project = createProject(kind);
    const agents = team(project, { dev: gate(project).wait });
    const [cancelled, closed, queued] = (await project.seed([DEV, DEV, DEV])) as [string, string, string];
    project.start(['up'], { env: { ROUSE_POLL_SECONDS: '1', ROUSE_LEASE_SECONDS: '10' } });
    await until(() => agents.ids().length === 2, 'both runs');
    expect(await project.ok(['why', queued])).toContain('no free slot');
    await project.ok(['cancel', cancelled]);
    await project.ok(['bd', 'close', closed], { env: { BD_ACTOR: 'dev-agent' } });
    await until(
      async () => (await project.json(['runs', '--outcome', 'cancelled'])).length === 2,
      'both to stop',
    );
    await until(async () => (await statusOf(project, cancelled)) === 'blocked', 'the bead to park');
    expect(await statusOf(project, closed)).toBe('closed');
  });
});

test('exit 0 without a close leaves the bead unclosed, and why explains the backoff', async () => {
  const project = createProject();
  team(project, { dev: ['echo "Shall I go on?"', { backoffSeconds: 600 }] });
  const [id] = await project.seed([DEV]);
  await project.ok(['dispatch'], { input: `WAKE dev ${id}` });
  expect(await statusOf(project, id!)).toBe('open');
  expect(await project.ok(['why', id!])).toMatch(
    /tried again in \d+m. Attempt 1 failed: The agent ended without closing/,
  );
});

test('two agents that relabel a bead back and forth are stopped after five hand-offs', async () => {
  const project = createProject();
  team(project, { dev: 'bd update $id --set-labels qa', qa: 'bd update $id --set-labels dev' });
  const [id] = await project.seed([DEV]);
  expect(await project.run(['drain'])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining(`Parked ${id}: It has been handed on 5 times`),
  });
  expect(await outcomesOf(project)).toEqual(Array(5).fill('handed-off'));
});

test('an agent that only ever asks is stopped after five questions', async () => {
  const project = createProject();
  team(project, { dev: ['rouse ask $id Again', { answeredBy: 'qa' }], qa: 'bd close $id --reason Yes' });
  const [id] = await project.seed([DEV]);
  expect((await project.run(['drain'])).stdout).toContain('asked 5 questions');
  expect(await outcomesOf(project, id!)).toHaveLength(5);
});

test.each([
  ['split without end', 'bd create Part --parent $id -l dev', 4, /3 levels deep/],
  ['delegate back and forth', 'rouse delegate $id dev More; bd close $id', 4, /3 levels deep/],
  ['create without end', 'while bd create Part --parent $id -l later; do :; done', 51, /50 beads under/],
])('agents that %s are stopped at the default limits, and a person is told', async (_, text, total, told) => {
  const project = createProject();
  team(project, { dev: text });
  await project.seed([DEV]);
  expect((await project.run(['drain'])).stdout).toMatch(told);
  expect((await project.beads()).size).toBe(total);
});

onBothLedgers('a bead with children', (kind) => {
  test('goes back to an agent that crashed while splitting it, once they have closed', async () => {
    const project = createProject(kind);
    const split = `if grep -q 'did not end well' "$ROUSE_PROMPT_FILE"; then bd close $id --reason Rest; else bd create 'Part 1 of 5' --parent $id -l qa --deps $id || bd create 'Part 1 of 5' --parent $id -l qa; exit 1; fi`;
    const agents = team(project, { dev: split, qa: 'bd close $id' });
    const [id] = await project.seed([DEV]);
    await project.ok(['drain']);
    expect(agents.starts().map(({ actor }) => actor)).toEqual(['dev-agent', 'qa-agent', 'dev-agent']);
    expect((await project.beads()).get(id!).close_reason).toBe('Rest');
  });

  test('that a person made is not work, even when they have all closed', async () => {
    const project = createProject(kind);
    const agents = team(project, { dev: 'bd close $id' });
    const closed = { status: 'closed', closed_at: '2026-01-01T00:00:00Z' };
    await project.seed([
      { id: 'beads-epic', issue_type: 'epic', ...DEV },
      { parent: 'beads-epic', ...closed },
      { id: 'beads-task', ...DEV },
      { id: 'beads-task.1', parent: 'beads-task', ...closed },
    ]);
    expect(await project.ok(['watch'])).toBe('');
    await project.ok(['drain']);
    expect(agents.ids()).toEqual([]);
  });
});

test('an answer does not start a bead that has since been blocked', async () => {
  const project = createProject();
  const agents = team(project, { dev: `if ${ANSWERED}; then bd close $id; else rouse ask $id Well; fi` });
  const [id, blocker] = (await project.seed([DEV, { labels: ['design'] }])) as [string, string];
  for (const command of [['drain'], ['bd', 'dep', 'add', id, blocker], ['answer', id, 'Yes'], ['drain']])
    await project.ok(command);
  expect(agents.ids()).toEqual([id]);
  for (const command of [['done', blocker], ['drain']]) await project.ok(command);
  expect(await statusOf(project, id)).toBe('closed');
});
