// What people meet with one program in particular.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { useBrowser } from '../dashboard/visit.ts';
import { until } from '../support/wait.ts';
import type { Answer } from './model.ts';
import { startProject } from './project.ts';

const CLOSE = { shell: 'bd close "$ROUSE_BEAD_ID"' };
const inTurn =
  (...answers: Answer[]) =>
  ({ step }: { step: number }): Answer =>
    answers[step] ?? { say: 'Finished' };

describe('Claude Code', () => {
  const visit = useBrowser();

  test('is followed live in the browser through a long run, told something there, and seen to its end', async () => {
    const STEPS = 120;
    let shown = -1;
    const project = await startProject({ runner: 'claude' }, async ({ body, step }) => {
      // The run goes on only when the page has caught up, which a page that is not live never does.
      if (step % 30 === 1) await until(() => shown >= step - 1, `step ${step - 1} on the page`, 60_000);
      if (step < STEPS) return { shell: `echo "result $((${step}))."; seq -s ' ' 1000 3000` };
      await until(() => shown === Infinity, 'the note');
      if (!body.includes('Use a zebra')) return { shell: `sleep 0.2; echo ${step}` };
      return body.includes('✓ Closed') ? { say: 'All done, with a zebra' } : CLOSE;
    });
    const { page, api } = await visit(project, { viewport: { width: 1200, height: 800 } });
    const id = await api.add({ title: 'A long job', labels: ['dev'] });
    const { id: runId } = await until(async () => (await api.get('/api/runs')).items[0], 'the run');
    await page.goto(`/runs/${runId}`);
    const log = page.getByRole('log');

    for (const step of [0, 30, 60, 90, STEPS - 1]) {
      await log.getByText(`result ${step}.`).waitFor();
      shown = step;
    }
    await page.getByLabel('A note for the agent').fill('Use a zebra');
    await page.getByRole('button', { name: 'Tell' }).click();
    shown = Infinity;
    await log.getByText('person tells you: Use a zebra').waitFor();
    const last = log.getByText('All done, with a zebra');
    await last.waitFor();
    await api.untilWhy(id, 'closed');

    const [box, end] = [(await log.boundingBox())!, (await last.boundingBox())!];
    expect(end.y + end.height, 'the end is in view').toBeLessThanOrEqual(box.y + box.height);
    expect(await log.textContent()).not.toContain('"type":');
    expect((await project.ok(['logs', '--raw', id])).length).toBeGreaterThan(2 ** 20);
    const [first, earlier] = [log.getByText('result 0.'), log.getByRole('button', { name: 'Show earlier' })];
    expect(await first.count()).toBe(0);
    await until(
      async () => (await first.count()) > 0 || void (await earlier.click({ timeout: 1000 })),
      'the start',
    );
  });

  test('is stopped near a budget of $1 for its bead', async () => {
    const bill = { fresh: 1000, cached: 20_000, output: 5000 };
    const project = await startProject(
      { runner: 'claude' },
      ({ step }) => ({ shell: `sleep 0.2; echo ${step}`, bill }),
      {
        budget: { perBead: { dollars: 1 } },
      },
    );
    await project.add('Loop');
    expect((await project.drain()).stdout).toContain('budget.perBead');
    const [{ usage }] = await project.runs();
    console.log(`Counted $${usage.dollars} in ${project.model.log.length} requests`);
    expect(usage.dollars).toBeGreaterThanOrEqual(1);
    expect(usage.dollars).toBeLessThan(1.3);
    expect(project.model.log.length).toBeLessThan(12);
  });

  test('may fetch a page, and a write that it denies is shown', async () => {
    const write = { tool: 'Write', input: { file_path: '.claude/notes.md', content: 'x' } };
    const fetch = {
      tool: 'WebFetch',
      input: { url: 'https://localhost.invalid/', prompt: 'What is there?' },
    };
    const project = await startProject({ runner: 'claude' }, inTurn(write, fetch, CLOSE));
    const id = await project.add('Look around');
    await project.drain();
    const transcript = await project.ok(['logs', id]);
    expect(transcript).toMatch(/Denied Write: .*\.claude\/notes\.md/);
    expect(transcript).toMatch(/> WebFetch: .*\n.*\n {2}Failed: /);
    expect(transcript).not.toContain('Denied WebFetch');
  });

  test("gets Rouse's own text from the hook that `bd setup claude` writes", async () => {
    const project = await startProject({ runner: 'claude' }, inTurn(CLOSE));
    const hooks = {
      SessionStart: [{ matcher: '', hooks: [{ type: 'command', command: 'bd prime --hook-json' }] }],
    };
    mkdirSync(join(project.dir, '.claude'));
    writeFileSync(join(project.dir, '.claude/settings.json'), JSON.stringify({ hooks }));
    project.git('add', '.claude');
    project.git('commit', '-qm', 'Add the hook');
    await project.add('Start');
    expect(await project.drain()).toMatchObject({ status: 0 });
    expect(project.model.log[0]!.body).toContain('Beads, in a run of Rouse');
  });
});

test('Codex shows a write that its own sandbox refuses', async () => {
  const project = await startProject({ runner: 'codex' }, inTurn({ shell: 'mkdir ~/.npm' }, CLOSE), {
    sandbox: false,
  });
  const id = await project.add('Install');
  await project.drain();
  // Codex reports the command as failed only if it took a while to be refused.
  expect(await project.ok(['logs', id])).toMatch(
    /mkdir ~\/\.npm.*\n {2}(?:Denied Shell|Failed): .*Read-only file system/,
  );
});

test.each([
  ['claude', undefined, 'ANTHROPIC_BASE_URL'],
  ['gemini', undefined, 'GOOGLE_GEMINI_BASE_URL'],
  ['codex', '.codex/config.toml', undefined],
  ['opencode', '.config/opencode/opencode.json', undefined],
] as const)(
  "%s reaches its model through the shell's proxy, which the map does not name",
  async (runner, file, variable) => {
    const project = await startProject({ runner }, inTurn(CLOSE));
    // The scripted model is its own proxy, and the only way to this name.
    const [{ url }, hidden] = [project.model, 'http://model.invalid'];
    if (variable) project.env[variable] = hidden;
    if (file)
      writeFileSync(
        join(project.home, file),
        readFileSync(join(project.home, file), 'utf8').replace(url, hidden),
      );
    Object.assign(project.env, { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: 'localhost,127.0.0.1' });
    await project.add('Go round');
    expect(await project.drain()).toMatchObject({ status: 0 });
    expect(project.model.log[0]!.headers.host).toBe('model.invalid');
  },
);

test.each([
  ['claude', 1],
  ['codex', 1],
  ['opencode', 0],
] as const)(
  '%s works in the new folder when its workspace has moved, with %i earlier step',
  async (runner, steps) => {
    const turns: Answer[] = [
      { shell: 'rouse ask "$ROUSE_BEAD_ID" Where' },
      { say: 'I asked' },
      { shell: `pwd > place.txt && git add . && git commit -qm Place && ${CLOSE.shell}` },
    ];
    const project = await startProject({ runner }, () => turns.shift() ?? { say: 'Finished' });
    const id = await project.add('Move');
    await project.drain();
    await project.ok(['answer', id, 'There']);
    // Conversations are kept beside the workspaces, so they move along.
    const elsewhere = join(project.base, 'elsewhere');
    renameSync(project.env.ROUSE_WORK_DIR!, elsewhere);
    project.env.ROUSE_WORK_DIR = elsewhere;

    expect(await project.drain()).toMatchObject({ status: 0 });
    expect(project.model.log[2]!.step).toBe(steps);
    expect(project.git('show', 'rouse/integration:place.txt')).toContain('/elsewhere/');
  },
);
