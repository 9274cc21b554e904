import type { Route } from 'playwright-core';
import { describe, expect, test } from 'vitest';
import { gate } from '../fleet/agents.ts';
import { browserPath } from '../support/browser.ts';
import { createProject, onBothLedgers, script } from '../support/project.ts';
import { until } from '../support/wait.ts';
import { useBrowser } from './visit.ts';

describe.skipIf(!browserPath)('a bead in a browser', () => {
  const visit = useBrowser();

  onBothLedgers('that an agent splits', (kind) => {
    test('is created, corrected, cancelled and retried with its children, and then reopened and dropped', async () => {
      const project = createProject(kind);
      const { wait, open } = gate(project);
      project.setMap({
        lead: script(
          'for half in Left Right; do bd create "$half half" -l dev --parent $ROUSE_BEAD_ID; done',
        ),
        dev: script(wait, { closeOnSuccess: true }),
      });
      const { page, api, button, go } = await visit(project);
      const why = page.getByRole('status', { name: 'Why' });
      const live = async () => (await api.get('/api/runs?live=true&role=dev')).items.length;

      await button('New bead').dblclick();
      await page.getByLabel('Title').fill('Build it');
      await page.getByRole('combobox', { name: 'Labels' }).fill('laed');
      await page.getByLabel('Title').click();
      await page.getByText('No role takes its labels').waitFor();
      await button('Create').dblclick();
      await page.getByRole('heading', { name: 'Build it' }).waitFor();
      const [{ id }, ...others] = (await api.get('/api/beads')).items;
      expect(others).toEqual([]);

      await go('Board');
      await page.getByRole('link', { name: 'Build it' }).getByText('No agent').waitFor();
      await go('Inbox');
      await page.getByRole('region', { name: 'Without a role' }).getByText('no role takes laed').waitFor();
      await button('Edit').click();
      await page.getByRole('combobox', { name: 'Labels' }).click();
      await page.keyboard.press('Backspace');
      await page.getByRole('option', { name: 'lead' }).click();
      await page.getByLabel('Title').fill('Build the shop');
      await button('Save').click();
      await page.getByText('Nothing needs you').waitFor();
      await until(async () => (await live()) === 2, 'both children to run', 60_000);

      await page.goto(`/beads/${id}`);
      await button('Cancel').click();
      await button('Cancel the bead').click();
      await why.getByText('is parked').waitFor();
      await until(async () => (await live()) === 0, 'both children to stop');
      await page.getByRole('main').getByRole('link', { name: 'Graph' }).click();
      await page.getByRole('status', { name: 'Beads by state' }).getByText('3 parked').waitFor();
      await page.getByRole('link', { name: 'Build the shop' }).click();
      open();
      await button('Retry').click();
      await why.getByText('is closed').waitFor();

      await api.post('/api/pause');
      await button('Reopen').click();
      await page.getByLabel('What is left to do').fill('The roof');
      await button('Reopen the bead').click();
      await page.getByRole('region', { name: 'Thread' }).getByText('The roof').waitFor();
      await page.getByLabel('A comment').fill('Never mind');
      await button('Comment').click();
      await page.getByRole('article').getByText('Never mind').waitFor();
      await page.getByLabel('A comment').fill('Use slate');
      await button('Tell').click();
      await page.getByRole('article').filter({ hasText: 'To the agent' }).getByText('Use slate').waitFor();
      await button('Drop').click();
      await button('Drop the bead').click();
      await why.getByText('Dropped').waitFor();
      const beads = await project.beads();
      expect([...beads.values()].map(({ status }) => status)).toEqual(['closed', 'closed', 'closed']);
      expect(beads.get(id)).toMatchObject({ title: 'Build the shop', labels: ['lead'] });
    });
  });

  test('is made once though a reply is lost, takes blockers by id or title, and shows all that it holds', async () => {
    const project = createProject('embedded', { dev: { runner: 'sim' } });
    const texts = { design: 'Two tables', notes: 'Ask first', acceptance_criteria: 'It survives a restart' };
    await project.seed(['Walls', 'Roof', 'Red door'].map((title, n) => ({ id: `b-${n}`, title, ...texts })));
    const { page, api, button } = await visit(project);
    await button('New bead').click();
    await page.getByLabel('Title').fill('Pain');
    await page.getByRole('combobox', { name: 'Depends on' }).pressSequentially('b-0, b-1,door red');
    await page.getByRole('option', { name: 'Red door' }).click();
    const loseReply = async (route: Route) => {
      await route.fetch();
      await route.abort();
    };
    await page.route('**/api/beads', loseReply, { times: 1 });
    await button('Create').click();
    await page.getByText('It is safe to try again').waitFor();

    await page.reload();
    await button('New bead').click();
    expect(await page.getByLabel('Title').inputValue()).toBe('Pain');
    await page.getByLabel('Title').fill('Paint');
    await button('Create').click();
    await page.getByRole('heading', { name: 'Paint' }).waitFor();
    expect((await api.get('/api/status')).counts.total).toBe(4);
    const blockers = page.getByRole('status', { name: 'Why' }).getByRole('link');
    await expect.poll(() => blockers.allTextContents()).toEqual(['Walls', 'Roof', 'Red door']);
    await blockers.first().click();
    for (const text of Object.values(texts)) await page.getByText(text).waitFor();
  });
});
