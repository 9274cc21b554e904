import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { statusOf } from '../fleet/agents.ts';
import { meet, MERGE, shop } from '../landing/shop.ts';
import { CLAUDE, MODEL, standInForClaude } from '../runners/stand-in.ts';
import { createProject, onBothLedgers, script } from '../support/project.ts';
import { sized } from '../support/size.ts';
import { until } from '../support/wait.ts';

const beadsFor = (count: number) => Array.from({ length: count }, () => ({ labels: ['dev'] }));
const ONE = { ...CLAUDE, concurrency: 1 };
/** A model that takes so many turns, and then one that ends only if it is stopped. */
const turns = (count: number, tokens = 100_000) =>
  `for i in $(seq ${count}); do use ${tokens} $model; tool "echo $i >> work"; done; exec sleep 100`;

onBothLedgers('a first start', (kind) => {
  test("on 300 open beads starts no model until the user agrees, and then at most a day's budget", async () => {
    const project = createProject(kind);
    const starts = standInForClaude(project, 'tool true; finish');
    await project.seed(beadsFor(300));
    await project.ok(['init', '--runner', 'claude']);
    const up = project.start(['up']);
    await until(() => up.stderr.includes('would start a model on 300 ready beads'), 'the notice');
    await until(async () => (await project.json(['status'])).roles[0].slots > 0, 'the workers');
    await up.stop();
    expect(await project.run(['drain'])).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('dev is paused'),
    });
    expect(starts()).toEqual([]);

    const runs = kind === 'bd' ? sized(20, undefined) : undefined;
    const eager = { concurrency: 16, maxAttempts: 1000, backoffSeconds: 0 };
    project.setMap({
      dev: { runner: 'claude', sandbox: false, ...eager, budget: runs && { perDay: { runs } } },
    });
    const most = runs ?? 100;
    const agreed = await project.run(['drain', '--yes']);
    expect(agreed.stdout, agreed.stderr).toContain(`budget for today: ${most} of ${most} runs`);
    expect(starts()).toHaveLength(most);
  });

  test('with a missing program pauses its role, and leaves 100 beads open with no attempt spent', async () => {
    const project = createProject(kind, {
      dev: { runner: 'command', command: ['no-such-agent'], maxAttempts: 1 },
    });
    const [id] = await project.seed(beadsFor(100));
    expect(await project.run(['drain'])).toMatchObject({
      status: 1,
      stdout: expect.stringContaining(`dev is paused: The program 'no-such-agent' is not on PATH`),
    });
    expect((await project.json(['status'])).counts).toMatchObject({ ready: 100 });
    expect(await project.ok(['why', id!])).toContain('no-such-agent');
    expect((await project.json(['runs'])).length).toBeLessThanOrEqual(2);
  });
});

test('a used-up quota pauses the role until its reset time, and spends no attempt', async () => {
  const project = createProject('embedded', { dev: { runner: 'claude', sandbox: false, maxAttempts: 1 } });
  const reset = join(project.base, 'reset');
  const limited = `at=$(($(date +%s) + 3)); echo $at > '${reset}'; 
    echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":'$at'}}'
    fail 'Weekly usage limit reached'`;
  const starts = standInForClaude(project, `if [ $start = 1 ]; then ${limited}; fi; close; finish`);
  const [id] = await project.seed(beadsFor(1));
  project.start(['up']);
  await until(async () => (await statusOf(project, id!)) === 'closed', 'the close', 25_000);
  const [second, first] = await project.json(['runs']);
  expect([starts().length, first.outcome, second.attempt]).toEqual([2, 'paused', 1]);
  expect(Date.parse(second.createdAt)).toBeGreaterThanOrEqual(Number(readFileSync(reset, 'utf8')) * 1000);
});

test('a cap in tokens works with no cost figure, and the cost is shown as unknown', async () => {
  const project = createProject('embedded', {
    dev: { ...ONE, budget: { perDay: { tokens: 2500 } } },
  });
  const starts = standInForClaude(project, `close; say Done; billed='{"m":{"inputTokens":1000}}'; finish`);
  await project.seed(beadsFor(5));
  expect((await project.run(['drain'])).stdout).toContain('3000 of 2500 tokens');
  expect(starts()).toHaveLength(3);
  expect(await project.ok(['runs'])).toContain('1,000 tokens, cost unknown');
  await project.ok(['resume', 'dev']);
  await project.ok(['drain']);
  expect(starts()).toHaveLength(5);
});

test("a bead's budget in dollars covers all that it delegates", async () => {
  const spend = `echo '{"dollars":0.6}' > "$ROUSE_USAGE_FILE"; rouse delegate "$ROUSE_BEAD_ID" qa More`;
  const project = createProject('embedded', {
    dev: script(spend, { closeOnSuccess: true, budget: { perBead: { dollars: 1 } } }),
    qa: script(spend, { closeOnSuccess: true }),
  });
  const [id] = await project.seed(beadsFor(1));
  expect(await project.json(['drain']).catch(String)).toContain(
    `${id} and all that it delegated have used their budget: $1.20 of $1.00`,
  );
  expect(await project.json(['runs'])).toHaveLength(2);
});

test('a run that spent money before it met a limit counts against the budget', async () => {
  const project = createProject('embedded', {
    dev: { runner: 'claude', sandbox: false, budget: { perDay: { runs: 1 } } },
  });
  const starts = standInForClaude(project, `billed='{"m":{"inputTokens":9,"costUSD":9}}'; fail Overloaded`);
  await project.seed(beadsFor(1));
  for (const command of ['drain', 'resume', 'drain']) await project.run([command]);
  expect(starts()).toHaveLength(1);
});

test.each([
  ['perRun', { perRun: { dollars: 1 } }, MODEL, 1, '~$1.00 of $1.00'],
  ['perBead', { perBead: { dollars: 1 } }, MODEL, 1, '~$1.00 of $1.00'],
  ['perRun, by default', {}, MODEL, 10, '~$10.00 of $10.00'],
  ['perRun, without a price', { perRun: { dollars: 1 } }, 'unheard-of', 1, '1000000 tokens without a price'],
])(
  'a model that loops is stopped at %s, and parked with its work kept',
  async (_, budget, model, millions, words) => {
    const project = createProject('embedded', { dev: { ...CLAUDE, budget } });
    standInForClaude(project, `model=${model}; ${turns(11, millions * 100_000)}`);
    const [id] = await project.seed(beadsFor(1));
    expect((await project.run(['drain'])).stdout).toMatch(
      new RegExp(`Used: .*\\n[^]*Parked ${id}: The run was stopped`),
    );

    const [run, ...others] = await project.json(['runs']);
    expect([run.failure.message, run.usage.estimated, others]).toEqual([
      expect.stringContaining(words),
      true,
      [],
    ]);
    expect(run.usage.tokens).toBeLessThan(millions * 1_500_000);
    expect(await project.evidence(id!, 'files/work')).toContain('8\n9\n');
  },
);

test('a script that keeps reporting its cost is stopped at its budget', async () => {
  const agent = `for i in $(seq 190); do echo "{\\"dollars\\": $((i / 10)).$((i % 10))}" > "$ROUSE_USAGE_FILE"; sleep 0.1; done`;
  const project = createProject('embedded', { dev: script(agent, { budget: { perBead: { dollars: 1 } } }) });
  await project.seed(beadsFor(1));
  const { parked, spend } = JSON.parse((await project.run(['drain', '--json'])).stdout);
  expect(parked).toMatchObject([{ reason: expect.stringContaining('budget.perBead') }]);
  expect(spend.dollars).toBeLessThan(4);
});

test("runs that share the day's budget are stopped at it together, with their work kept and no attempt spent", async () => {
  const { project, add, drain, user } = shop();
  project.setMap({
    dev: { ...CLAUDE, repo: '..', merge: MERGE, maxAttempts: 1, budget: { perDay: { dollars: 4 } } },
  });
  standInForClaude(project, `model=${MODEL}; ${meet(2).replaceAll('$id', '$ROUSE_BEAD_ID')}; ${turns(25)}`);
  const ids = await add('left', 'right');
  const { runs, spend, paused, counts } = await drain();
  expect({ runs, paused, counts }).toMatchObject({
    runs: { interrupted: 2 },
    paused: [{ kind: 'budget' }],
    counts: { ready: 2 },
  });
  expect(spend.dollars).toBeLessThan(5.01);
  for (const id of ids) expect(user(`git show rouse/beads/${id}:work`)).toContain('1\n2\n');
});

test('a live run, and then one that times out, shows its cost as an estimate in status, show and runs', async () => {
  const project = createProject('embedded', { dev: { ...CLAUDE, maxAttempts: 1, timeoutSeconds: 3 } });
  standInForClaude(project, `use 500000 ${MODEL}; exec sleep 100`);
  const [id] = await project.seed(beadsFor(1));
  const drain = project.start(['drain']);
  const cost = '500,000 tokens, ~$0.50';
  await until(async () => (await project.ok(['status'])).includes(`today ${cost} of $100.00`), 'the cost');
  expect((await drain.ended).stdout).toContain(`Used: ${cost}.`);
  for (const command of [['status'], ['show', id!], ['runs']])
    expect(await project.ok(command)).toContain(cost);
});

test('a report of dollars alone is shown', async () => {
  const project = createProject('embedded', {
    dev: script(`echo '{"dollars": 0.25, "tokens": null}' > "$ROUSE_USAGE_FILE"`, { closeOnSuccess: true }),
  });
  await project.seed(beadsFor(1));
  expect(await project.ok(['drain'])).toContain('Used: $0.25.');
  expect(await project.ok(['runs'])).toContain('\t$0.25\t');
});

test('limits.runs parks a bead whatever its outcomes, but for outages, until a retry', async () => {
  const project = createProject('embedded', { dev: { ...CLAUDE, maxAttempts: 100, limits: { runs: 2 } } });
  const starts = standInForClaude(project, `[ $start != 1 ] || fail Overloaded; tool true; finish`);
  const [id] = await project.seed(beadsFor(1));
  for (const command of ['drain', 'resume']) await project.run([command]);
  expect((await project.run(['drain'])).stdout).toContain(`Parked ${id}: It has had 2 runs`);
  expect(starts()).toHaveLength(3);
  await project.ok(['retry', id!]);
  await project.run(['drain']);
  expect(starts()).toHaveLength(5);
});

onBothLedgers('an outage in words that Rouse does not know', (kind) => {
  test('pauses the role at the third bead, and gives the first two their attempts back', async () => {
    const project = createProject(kind, { dev: { ...ONE, maxAttempts: 1 } });
    standInForClaude(project, `[ $start -gt 3 ] || fail "The flux is down, ticket $$"; close; finish`);
    await project.seed(beadsFor(5));
    expect(JSON.parse((await project.run(['drain', '--json'])).stdout)).toMatchObject({
      runs: { failed: 2, paused: 1 },
      paused: [{ reason: expect.stringMatching(/3 beads in a row .* The flux is down/) }],
      parked: [],
      counts: { ready: 5 },
    });
    await project.ok(['resume']);
    expect((await project.json(['drain'])).runs).toEqual({ done: 5 });
    expect((await project.json(['runs'])).filter(({ attempt }: { attempt: number }) => attempt > 1)).toEqual(
      [],
    );
  });
});

test.each([
  ['after a tool call', 'tool true; fail Broken'],
  ['each in its own way', 'fail "$(echo $start | tr 1-4 a-d)"'],
])('beads that fail %s are no outage', async (_, body) => {
  const project = createProject('embedded', { dev: { ...ONE, maxAttempts: 1 } });
  standInForClaude(project, body);
  await project.seed(beadsFor(4));
  expect(JSON.parse((await project.run(['drain', '--json'])).stdout)).toMatchObject({
    runs: { failed: 4 },
    paused: [],
  });
});

test('what a run had used when its worker was killed still counts, as an estimate', async () => {
  const project = createProject('embedded', { dev: { ...CLAUDE, maxAttempts: 1 } });
  standInForClaude(project, `use 500000 ${MODEL}; exec sleep 100`);
  await project.seed(beadsFor(1));
  const drain = project.start(['drain']);
  await until(async () => (await project.json(['runs']))[0].usage, 'the usage');
  await drain.stop('SIGKILL');
  await project.run(['drain'], { env: { ROUSE_LEASE_SECONDS: '2' } });
  expect(await project.json(['runs'])).toMatchObject([
    { outcome: 'failed', usage: { dollars: 0.5, estimated: true } },
  ]);
  expect((await project.json(['status'])).roles[0].today).toMatchObject({ dollars: 0.5, estimated: 1 });
});

test('a run whose time ends while its program is still retrying an outage spends no attempt', async () => {
  const project = createProject('embedded', { dev: { ...CLAUDE, maxAttempts: 1, timeoutSeconds: 2 } });
  const retry = { type: 'system', subtype: 'api_retry', error: 'unknown', error_status: 503 };
  standInForClaude(project, `echo '${JSON.stringify(retry)}'; exec sleep 100`);
  await project.seed(beadsFor(1));
  expect(JSON.parse((await project.run(['drain', '--json'])).stdout)).toMatchObject({
    runs: { paused: 1 },
    parked: [],
  });
});
