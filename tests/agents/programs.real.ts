// Each row of the table of programs in docs/agents.md, for each program.
import { describe, expect, test } from 'vitest';
import { until } from '../support/wait.ts';
import { totalOf, TURN } from './dialects.ts';
import { shell, startProject } from './project.ts';

const TITLES = ['Write aardvark', 'Write basilisk'];

describe.each([
  { name: 'OpenClaw, local', runner: 'openclaw', note: 'at once', resumes: false, exact: true },
  {
    name: 'OpenClaw, gateway',
    runner: 'openclaw',
    gateway: true,
    note: 'next run',
    resumes: true,
    exact: true,
  },
  { name: 'Claude Code', runner: 'claude', note: 'at once', resumes: true, exact: true },
  { name: 'Codex', runner: 'codex', note: 'at once', resumes: true, exact: true },
  { name: 'Gemini CLI', runner: 'gemini', note: 'next turn', resumes: true, exact: true },
  { name: 'OpenCode', runner: 'opencode', note: 'at once', resumes: true, exact: false },
] as const)('$name', (program) => {
  test('takes two beads at once to closed and merged, each with a transcript and a cost', async () => {
    const ids = new Map<string, string>();
    const prompts = new Map<string, string>();
    const lastRequests = new Map<string, string>();
    const project = await startProject(program, async ({ body, step }) => {
      const title = TITLES.find((title) => body.includes(title))!;
      if (step > 0) {
        lastRequests.set(title, body);
        return { say: 'Finished' };
      }
      prompts.set(title, body);
      // Neither gets an answer until both have asked, so runs that take turns never finish.
      await until(() => prompts.size === TITLES.length, 'the other run', 90_000);
      const [id, word] = [ids.get(title), title.split(' ')[1]];
      const work = `echo ${word} > ${word}.txt && git add . && git commit -m 'Add ${word}'`;
      return shell(
        body,
        `bd update ${id} --claim && ${work} && rouse remember 'Kept it short' && bd close ${id} --reason 'Wrote ${word}'`,
      );
    });
    for (const title of TITLES) ids.set(title, await project.add(title));

    expect(await project.drain()).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/Used: .* tokens, ~?\$0\.00/),
    });

    const runs = await project.runs();
    expect(runs).toMatchObject([{ outcome: 'done' }, { outcome: 'done' }]);
    const billed = { inputTokens: 2 * TURN.fresh, outputTokens: 2 * TURN.output, tokens: 2 * totalOf(TURN) };
    for (const { usage } of runs)
      expect(usage).toMatchObject(program.exact ? billed : { estimated: true, dollars: 0.000924 });
    for (const [title, id] of ids) {
      const word = title.split(' ')[1];
      expect(await project.json(['show', id])).toMatchObject([
        { status: 'closed', close_reason: `Wrote ${word}` },
      ]);
      expect(project.git('log', '--format=%an: %s', `rouse/beads/${id}`)).toContain(`dev-agent: Add ${word}`);
      expect(prompts.get(title)?.match(/You are the team's developer/g)).toHaveLength(1);
      expect(TITLES.filter((title) => lastRequests.get(`Write ${word}`)?.includes(title))).toEqual([title]);
      expect(await project.ok(['logs', id])).toMatch(
        new RegExp(
          `^> \\w+: .*echo ${word} > ${word}.txt.*\\n(?:    .*\\n)*    ✓ Closed ${id}.*\\n(?:    .*\\n)*Agent: Finished\\nUsed .* tokens`,
        ),
      );
      expect(await project.ok(['logs', '--raw', id])).toContain('{');
    }
    expect(project.git('ls-tree', '-r', '--name-only', 'rouse/integration')).toBe(
      'aardvark.txt\nbasilisk.txt',
    );
    expect(project.git('status', '--porcelain')).toBe('?? agents/');
  });

  test(`gets a note that is sent during its run (${program.note}), and only then lands`, async () => {
    let [id, endedTurn, gotNote] = ['', false, ''];
    const project = await startProject(program, async ({ body, step }) => {
      if (gotNote) return { say: 'Changed it' };
      if (body.includes('Use a zebra')) {
        gotNote = endedTurn ? 'later' : 'at once';
        return shell(body, `echo zebra > animal.txt && bd close ${id}`);
      }
      if (step === 0) return shell(body, `echo horse > animal.txt && bd close ${id}`);
      if (step === 1) await project.ok(['tell', id, 'Use a zebra']);
      endedTurn = step > 4;
      return endedTurn ? { say: 'Finished' } : shell(body, `sleep 1; echo ${step}`);
    });
    id = await project.add('Name an animal');

    expect(await project.drain()).toMatchObject({ status: 0 });

    expect(gotNote).toBe(program.note === 'at once' ? 'at once' : 'later');
    const runs = await project.runs();
    expect(runs).toMatchObject([
      ...(program.note === 'next run' ? [{ outcome: 'interrupted' }] : []),
      { outcome: 'done', attempt: 1 },
    ]);
    if (runs.length === 1)
      expect(await project.ok(['logs', id])).toContain('Told: person tells you: Use a zebra');
    expect(project.git('show', 'rouse/integration:animal.txt')).toBe('zebra');
    // The note did not cost the agent its earlier steps.
    expect(project.model.log.at(-1)!.step).toBeGreaterThan(1);
  });

  test(`after an answer, ${program.resumes ? 'resumes its conversation' : 'is told its earlier steps'}`, async () => {
    let [id, closed] = ['', false];
    const project = await startProject(program, ({ body, step }) => {
      if (!body.includes('ANSWER: 8080'))
        return step === 0
          ? shell(body, `echo found-$((40 + 2)) && rouse ask ${id} 'Which port?'`)
          : { say: 'I asked' };
      if (closed) return { say: 'Finished' };
      closed = true;
      return shell(body, `echo 8080 > port.txt && bd close ${id}`);
    });
    id = await project.add('Open a port');
    await project.drain();
    await project.ok(['answer', id, '8080']);

    expect(await project.drain()).toMatchObject({ status: 0 });

    const [first, second] = await project.runs();
    expect([first.outcome, second.outcome]).toEqual(['waiting', 'done']);
    // `step` counts tools' results in the API's own form, which only the program's own history can hold.
    const woken = project.model.log.find(({ body }) => body.includes('ANSWER: 8080'))!;
    expect(woken.step).toBe(program.resumes ? 1 : 0);
    expect(woken.body).toContain('found-42');
    // Each run pays for its own two requests.
    expect(second.usage.dollars).toBeCloseTo(first.usage.dollars, 6);
    expect(await project.ok(['logs', id])).not.toContain('found-');
    expect(project.git('show', 'rouse/integration:port.txt')).toBe('8080');
  });

  test('that loops is stopped near its limit, and parked with its work kept', async () => {
    const limit = 400_000;
    let [billed, context] = [0, 0];
    const project = await startProject(
      program,
      ({ body, step }) => {
        // Billed as a real model would be: for the whole request, of which the one before is cached.
        const size = Math.round(body.length / 4);
        const bill = { cached: Math.min(context, size), fresh: Math.max(size - context, 0), output: 30 };
        [billed, context] = [billed + totalOf(bill), size];
        return {
          ...shell(body, `echo ${step} > work.txt; sleep 1; seq -s ' ' ${10_000 + step} 12500`),
          bill,
        };
      },
      { budget: { perRun: { tokens: limit } }, maxAttempts: 3 },
    );
    const id = await project.add('Count');

    expect(await project.drain()).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(`Parked ${id}: .*budget.perRun`),
    });

    const runs = await project.runs();
    console.log(
      `${program.name}: counted ${runs[0].usage.tokens} and was billed ${billed}, for a limit of ${limit}`,
    );
    expect(runs).toMatchObject([{ outcome: 'failed', usage: { estimated: true } }]);
    expect(runs[0].usage.tokens).toBeGreaterThanOrEqual(limit);
    expect(billed).toBeGreaterThan(limit * 0.8);
    // A gateway's usage is read only every few seconds, and these steps take one.
    expect(billed).toBeLessThan(limit * ('gateway' in program ? 2.5 : 1.75));
    expect(Number(project.git('show', `rouse/beads/${id}:work.txt`))).toBeGreaterThan(2);
  });

  test.each([
    [
      'a 503',
      {
        status: 503,
        error: { type: 'api_error', code: 503, message: 'Not now' },
        headers: { 'retry-after-ms': '10' },
      },
    ],
    [
      'overload',
      {
        status: 529,
        error: { type: 'overloaded_error', code: 529, message: 'Overloaded' },
        headers: { 'retry-after-ms': '10' },
      },
    ],
    [
      'a spending cap',
      {
        status: 400,
        error: {
          type: 'invalid_request_error',
          code: 400,
          message: 'You have reached your specified API usage limits.',
        },
      },
    ],
    [
      'a used-up quota',
      {
        status: 429,
        error: {
          type: 'insufficient_quota',
          code: 'insufficient_quota',
          message: 'You exceeded your current quota',
        },
        headers: { 'retry-after-ms': '10' },
      },
    ],
    ['a broken stream', { broken: true }],
    [
      'a refused login',
      { status: 401, error: { type: 'authentication_error', code: 401, message: 'No such key' } },
    ],
  ] as const)('pauses its role on %s, and spends no attempt', async (_, answer) => {
    const project = await startProject(program, () => answer);
    const id = await project.add('Write nothing');

    const { status, stdout } = await project.drain();

    console.log(`${program.name}: ${/dev is paused.*/.exec(stdout)?.[0] ?? stdout}`);
    expect(status).toBe(1);
    // The map allows one attempt, so a bead that had spent it would be parked.
    expect(await project.runs()).toMatchObject([{ outcome: 'paused' }]);
    expect(await project.json(['show', id])).toMatchObject([{ status: 'open' }]);
  });

  test('passes doctor, which has asked its model', async () => {
    const project = await startProject(program, () => ({ say: 'OK' }));
    expect(await project.ok(['doctor'])).toMatch(/ok +agent dev: .*its model answers/);
    expect(project.model.log).toHaveLength(1);
  });
});
