// Actions that are asked for twice, or from a page that is out of date.
import { describe, expect, test } from 'vitest';
import { browserPath } from '../support/browser.ts';
import { createProject, script } from '../support/project.ts';
import { until } from '../support/wait.ts';
import { useBrowser } from './visit.ts';

describe.skipIf(!browserPath)('an action in a browser', () => {
  const visit = useBrowser();

  test('answers only the questions that its user saw, and never loses what was typed', async () => {
    const ask = (text: string) => `rouse ask $ROUSE_BEAD_ID '${text}'`;
    const agent = `if grep -q Blue; then ${ask('May I deploy?')}; else ${ask('Which colour?')}; ${ask('Which size?')}; fi`;
    const { page, api, button, go } = await visit(createProject('embedded', { dev: script(agent) }));
    const id = await api.add({ title: 'Paint', labels: ['dev'] });
    await api.untilWhy(id, 'waiting');
    await go('Inbox');
    await page.getByLabel('Your answer to both questions').fill('Yes, go ahead');
    await page.getByRole('link', { name: 'Paint' }).click();
    await page.getByRole('heading', { name: 'Paint' }).waitFor();
    await page.goBack();
    const box = page.getByLabel('Your answer');
    expect(await box.inputValue()).toBe('Yes, go ahead');

    await api.post(`/api/beads/${id}/answer`, { text: 'Blue' });
    await page.getByText('May I deploy?').waitFor();
    await button('Answer').click();
    await page.getByRole('alert').getByText('Nothing was done').waitFor();
    const thread = async () =>
      (await api.get(`/api/beads/${id}`)).comments.map(({ text }: { text: string }) => text);
    expect((await thread()).at(-1)).toBe('QUESTION: May I deploy?');
    expect(await box.inputValue()).toBe('Yes, go ahead');

    await box.fill('No');
    await button('Answer').dblclick();
    await page.getByText(`Answered ${id}`).waitFor();
    expect((await thread()).filter((text: string) => text.startsWith('ANSWER'))).toEqual([
      'ANSWER: Blue',
      'ANSWER: No',
    ]);
  });

  test(`edits a bead without undoing another's edit`, async () => {
    const { page, api, button } = await visit(createProject('embedded', { dev: { runner: 'sim' } }));
    const id = await api.add({ title: 'Pain', labels: ['manual'] });
    await page.goto(`/beads/${id}`);
    await button('Edit').click();
    await page.getByLabel('Title').fill('Paint');
    await api.post(`/api/beads/${id}/edit`, { description: 'In blue' });
    await button('Save').click();
    await page.getByRole('alert').getByText('Nothing was done').waitFor();
    expect((await api.get(`/api/beads/${id}`)).title).toBe('Pain');
    await button('Save').click();
    await page.getByRole('heading', { name: 'Paint' }).waitFor();
    expect((await api.get(`/api/beads/${id}`)).description).toBe('In blue');
  });

  test('is done once for two clicks, and says what it may spend', async () => {
    const project = createProject('embedded', {
      dev: script(`echo '{"dollars": 6}' > "$ROUSE_USAGE_FILE"`, {
        closeOnSuccess: true,
        budget: { perDay: { dollars: 5 } },
      }),
      qa: script('exit 1', { maxAttempts: 1, budget: { perRun: { dollars: 2 } } }),
    });
    await project.seed([0, 1].map((n) => ({ id: `b-${n}`, labels: ['qa'] })));
    const { page, api, button, go } = await visit(project);
    const status = () => api.get('/api/status');
    await until(async () => (await status()).parked === 2, 'both to be parked');

    const qa = page.getByRole('group', { name: 'qa' });
    await qa.getByRole('button', { name: 'Pause' }).dblclick({ delay: 150 });
    await qa.getByText('person paused it').waitFor();
    await go('Inbox');
    await page.getByText('qa may spend up to $2.00 a run').first().waitFor();
    await button('Retry').first().dblclick({ delay: 150 });
    await expect.poll(() => button('Retry').count()).toBe(1);

    await api.add({ title: 'Dear', labels: ['dev'] });
    await go('Overview');
    const dev = page.getByRole('group', { name: 'dev' });
    await dev.getByRole('button', { name: 'Resume' }).click();
    await page.getByRole('dialog').getByText('grants it $5.00 more for today').waitFor();
    await button('Grant it, and resume').click();
    await dev.getByText('$0.00 of $5.00; $6.00 in all today').waitFor();
    expect(await status()).toMatchObject({
      parked: 1,
      roles: [{ role: 'dev' }, { pause: { kind: 'manual' } }],
    });
  });
});
