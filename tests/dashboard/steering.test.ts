import { createHash } from 'node:crypto';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { gate } from '../fleet/agents.ts';
import { browserPath } from '../support/browser.ts';
import { createProject, script } from '../support/project.ts';
import { useBrowser } from './visit.ts';

describe.skipIf(!browserPath)('an operator in a browser', () => {
  const visit = useBrowser();

  test('creates a bead by keyboard, watches it run, reads its diff and downloads its evidence', async () => {
    const project = createProject();
    const { wait, open } = gate(project);
    const git = (...args: string[]) => execFileSync('git', args, { cwd: project.dir });
    git('init', '-q');
    git(
      '-c',
      'user.name=t',
      '-c',
      'user.email=t@example.com',
      'commit',
      '-q',
      '--allow-empty',
      '-m',
      'Start',
    );
    const agent = `echo thinking; ${wait}; echo finished; echo hello > greeting.txt`;
    project.setMap({ dev: script(agent, { closeOnSuccess: true, repo: '..' }) });
    const { page, api } = await visit(project);

    await page.keyboard.press('n');
    await page.locator('input[data-autofocus]:focus').waitFor();
    for (const text of ['Greet the world', 'Say hello.', 'dev']) {
      await page.keyboard.type(text);
      await page.keyboard.press('Tab');
    }
    await page.getByRole('button', { name: 'Create', exact: true }).press('Enter');
    await page.getByRole('heading', { name: 'Greet the world' }).waitFor();
    await page.getByRole('log').getByText('thinking').waitFor();
    await page.getByRole('status', { name: 'Why' }).getByText('has been running').waitFor();
    open();
    await page.getByRole('status', { name: 'Why' }).getByText('is closed').waitFor();
    await page.getByRole('log').getByText('finished').waitFor();
    expect(await page.getByRole('log').textContent()).toBe('thinking\nfinished\n');

    await page.getByRole('tab', { name: 'Diff' }).click();
    await page.getByText('+hello').waitFor();
    await page.getByRole('tab', { name: 'Evidence' }).click();
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.getByLabel('Download prompt.md').click(),
    ]);
    const bytes = readFileSync(await download.path());
    expect(bytes.toString()).toContain('Say hello.');
    const digest = createHash('sha256').update(bytes).digest('hex');
    expect(await page.getByRole('row', { name: 'prompt.md' }).textContent()).toContain(digest);
    expect((await api.get('/api/beads')).items).toMatchObject([{ labels: ['dev'], status: 'closed' }]);
  });

  test('answers a question and retries a parked bead, on a phone', async () => {
    const project = createProject();
    project.setMap({
      dev: script(
        'grep -q "Use blue" && rouse done $ROUSE_BEAD_ID || rouse ask $ROUSE_BEAD_ID "Which colour?"',
      ),
      qa: script(`cat '${project.dir}/fixture'`, { closeOnSuccess: true, maxAttempts: 1 }),
    });
    const { page, api, go } = await visit(project, { viewport: { width: 360, height: 740 } });
    await page.getByRole('button', { name: 'Menu' }).click();
    await go('Inbox');
    await page.getByText('Nothing needs you').waitFor();

    const asker = await api.add({ title: 'Paint', labels: ['dev'] });
    const parked = await api.add({ title: 'Check', labels: ['qa'] });
    await page.getByText('Which colour?').waitFor();
    await page.getByRole('region', { name: 'Parked' }).getByText('No such file').waitFor();
    await page.getByLabel('Your answer').fill('Use blue');
    await page.getByRole('button', { name: 'Answer' }).click();
    project.write('fixture', '');
    await page.getByRole('button', { name: 'Retry' }).click();
    await page.getByText('Nothing needs you').waitFor();
    await Promise.all([asker, parked].map((id) => api.untilWhy(id, 'closed')));
    expect((await api.get(`/api/beads/${asker}`)).comments.at(-1)).toMatchObject({
      author: 'person',
      text: 'ANSWER: Use blue',
    });
  });

  test('pauses a role, resumes it, cancels its run, and is told when Rouse has gone', async () => {
    const project = createProject();
    project.setMap({ dev: script(gate(project).wait) });
    const { page, api } = await visit(project);
    const dev = page.getByRole('group', { name: 'dev' });
    await dev.getByRole('button', { name: 'Pause' }).click();
    await dev.getByText('person paused it').waitFor();
    const id = await api.add({ title: 'Endless', labels: ['dev'] });
    await dev.getByText('1 queued').waitFor();
    expect(await dev.textContent()).toContain('0 of 2 busy');
    expect((await api.get('/api/runs')).items).toEqual([]);

    await dev.getByRole('button', { name: 'Resume' }).click();
    await page.getByRole('region', { name: 'Running now' }).getByRole('link', { name: 'Endless' }).click();
    await page.getByRole('button', { name: 'Cancel' }).click();
    await page.getByRole('button', { name: 'Cancel the bead' }).click();
    await page.getByRole('status', { name: 'Why' }).getByText(`${id} is parked`).waitFor();

    await api.up.stop();
    await page.getByRole('alert').getByText('This page shows the ledger as it was').waitFor();
    expect(await page.getByRole('heading', { level: 1 }).textContent()).toBe('Endless');
  });

  test('finds a bead among 5,000 on the board, and follows it through the graph', async () => {
    const project = createProject('embedded', { dev: { runner: 'sim' } });
    await project.seed(
      Array.from({ length: 5000 }, (_, n) => ({
        id: `b-${n}`,
        title: `Step ${n}`,
        dependsOn: n % 5 ? [`b-${n - 1}`] : [],
      })),
    );
    const { page, go } = await visit(project);
    await go('Board');
    const blocked = page.getByRole('region', { name: 'Blocked' });
    await blocked.getByText('4,000').waitFor();
    await blocked.getByRole('button', { name: 'Show more' }).click();
    await blocked.getByRole('link').nth(49).waitFor();
    await page.getByRole('searchbox').fill('step 4321');
    await blocked.getByRole('link', { name: 'Step 4321' }).click();
    await page.getByRole('main').getByRole('link', { name: 'Graph' }).click();
    await page.getByRole('link', { name: 'Step 4322' }).click();
    await page.getByRole('heading', { name: 'Step 4322' }).waitFor();
    expect(await page.getByRole('status', { name: 'Why' }).textContent()).toContain('waits for b-4321');
  });
});
