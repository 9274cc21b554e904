import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { statusOf } from '../fleet/agents.ts';
import { createProject, onBothLedgers, script, type Project } from '../support/project.ts';
import { until } from '../support/wait.ts';

const beadsFor = (count: number) => Array.from({ length: count }, () => ({ labels: ['dev'] }));
const TURN = `echo '{"type":"turn.completed","usage":{"input_tokens":900,"output_tokens":100}}'`;

/** Puts a stand-in for an agent program and its model on PATH. Returns how often it has been started. */
function install(project: Project, name: string, body: string) {
  const log = join(project.base, 'starts');
  project.write(`bin/${name}`, `#!/bin/sh\nprintf x >> '${log}'\n${body}\n`, 0o755);
  project.env.PATH = `${project.dir}/bin:${project.env.PATH}`;
  return () => (existsSync(log) ? readFileSync(log).length : 0);
}

onBothLedgers('a first start', (kind) => {
  test('on 300 open beads starts no model until the user agrees, and then at most 100 a day', async () => {
    const project = createProject(kind);
    const starts = install(project, 'codex', `${TURN}; exit 0`);
    await project.seed(beadsFor(300));
    await project.ok(['init', '--runner', 'codex']);
    const up = project.start(['up']);
    await until(() => up.stderr.includes('would start a model on 300 ready beads'), 'the notice');
    await until(async () => (await project.json(['status'])).roles[0].slots > 0, 'the workers');
    await up.stop();
    expect(await project.run(['drain'])).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('dev is paused'),
    });
    expect(starts()).toBe(0);

    project.setMap({ dev: { runner: 'codex', concurrency: 16, maxAttempts: 1000, backoffSeconds: 0 } });
    const agreed = await project.run(['drain', '--yes']);
    expect(agreed.stdout, agreed.stderr).toContain('budget for today: 100 of 100 runs');
    expect(starts()).toBe(100);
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
  const project = createProject('embedded', { dev: { runner: 'claude', maxAttempts: 1 } });
  const reset = join(project.base, 'reset');
  const limited = `at=$(($(date +%s) + 3)); echo $at > '${reset}'; 
    echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":'$at'}}'
    echo '{"type":"result","subtype":"success","is_error":true,"result":"Weekly usage limit reached"}'; exit 1`;
  const starts = install(
    project,
    'claude',
    `if [ ! -e '${reset}' ]; then ${limited}; fi
    bd close "$ROUSE_BEAD_ID" >/dev/null; echo '{"type":"result","subtype":"success","is_error":false,"result":"Done"}'`,
  );
  const [id] = await project.seed(beadsFor(1));
  project.start(['up']);
  await until(async () => (await statusOf(project, id!)) === 'closed', 'the close', 25_000);
  const [second, first] = await project.json(['runs']);
  expect([starts(), first.outcome, second.attempt]).toEqual([2, 'paused', 1]);
  expect(Date.parse(second.createdAt)).toBeGreaterThanOrEqual(Number(readFileSync(reset, 'utf8')) * 1000);
});

test('a cap in tokens works with no cost figure, and the cost is shown as unknown', async () => {
  const project = createProject('embedded', {
    dev: { runner: 'codex', concurrency: 1, budget: { perDay: { tokens: 2500 } } },
  });
  const starts = install(project, 'codex', `bd close "$ROUSE_BEAD_ID" >/dev/null; ${TURN}`);
  await project.seed(beadsFor(5));
  expect((await project.run(['drain'])).stdout).toContain('3000 of 2500 tokens');
  expect(starts()).toBe(3);
  expect(await project.ok(['runs'])).toContain('1000 tokens, cost unknown');
  await project.ok(['resume', 'dev']);
  await project.ok(['drain']);
  expect(starts()).toBe(5);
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
  const project = createProject('embedded', { dev: { runner: 'claude', budget: { perDay: { runs: 1 } } } });
  const reply = {
    type: 'result',
    subtype: 'success',
    is_error: true,
    result: 'Overloaded',
    total_cost_usd: 9,
    modelUsage: { m: { inputTokens: 9 } },
  };
  const starts = install(project, 'claude', `echo '${JSON.stringify(reply)}'; exit 1`);
  await project.seed(beadsFor(1));
  for (const command of ['drain', 'resume', 'drain']) await project.run([command]);
  expect(starts()).toBe(1);
});
