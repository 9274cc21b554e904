// What the pages show must be whole, and must stay put while work goes on.
import { describe, expect, test } from 'vitest';
import { openServedStore } from '../../shared/store/store.ts';
import { shop } from '../landing/shop.ts';
import { openSteering } from '../steering/open.ts';
import { browserPath } from '../support/browser.ts';
import { createProject } from '../support/project.ts';
import { until } from '../support/wait.ts';
import { useBrowser } from './visit.ts';

describe.skipIf(!browserPath)('a reader in a browser', () => {
  const visit = useBrowser();

  test(`keeps a selection as output comes, sees a check run and fail, and finds the change behind a lockfile`, async () => {
    const { project, add, entry, gate, inCheck } = shop();
    const [printing, ending, checking] = [gate('printing'), gate('ending'), gate('checking')];
    const work = `printf '10%%\\r20%%\\r\\n'; ${printing.wait}; echo later; ${ending.wait}; seq 5000 > package-lock.json; echo BROKEN > z.txt`;
    project.setMap({ dev: entry(work, { maxAttempts: 1, verifyRetries: 0 }) });
    inCheck(`test ! -e z.txt || { ${checking.wait}; printf '\\033[31mFAIL\\033[0m totals\\n'; seq 300; }`);
    await add('a');
    const { page, go } = await visit(project);
    await page.goto('/beads/beads-a');
    const log = page.getByRole('log');
    await log.getByText('20%').selectText();
    printing.open();
    await log.getByText('later').waitFor();
    expect(await page.evaluate('getSelection().toString().trim()')).toBe('10%\n20%');

    ending.open();
    await go('Overview');
    await page.getByRole('group', { name: 'dev' }).getByText('Checking').waitFor();
    checking.open();
    await page.goBack();
    await page.getByRole('status', { name: 'Why' }).getByText('is parked').waitFor();
    await log.getByText('FAIL totals').waitFor();
    const text = await page.getByRole('main').innerText();
    expect([text.split('FAIL totals').length - 1, text.includes('[31m')]).toEqual([1, false]);
    await page.evaluate('scrollTo(0, 0)');
    expect((await page.getByRole('tablist').boundingBox())!.y).toBeLessThan(720);

    await page.getByRole('tab', { name: 'Diff' }).click();
    await page.getByRole('button', { name: 'package-lock.json added · +5000' }).waitFor();
    await page.getByText('+BROKEN').waitFor();
  });

  test('finds the file that was rescued from a crashed run', async () => {
    const { project, worker, add, start } = await openSteering('embedded');
    const { runId, end } = await start(await add('Work'));
    await end();
    await worker.salvageRun({ runId, uploads: [{ name: 'files/half.txt', base64: btoa('half') }] });
    const { page } = await visit(project);
    await page.goto(`/runs/${runId}`);
    await page.getByRole('tab', { name: 'Evidence' }).click();
    expect(await page.getByRole('row', { name: 'files/half.txt' }).innerText()).toContain('rescued');
  });

  test(`finds the board's counts, box and cards in agreement, and the newest notices`, async () => {
    const project = createProject('embedded', { dev: { runner: 'sim' } });
    await project.seed(
      ['backend', 'backend', 'Backend', 'other'].map((label, n) => ({
        title: n ? `Bead ${n}` : 'Die Überweisung prüfen',
        labels: [label],
      })),
    );
    const { page, go } = await visit(project);
    const ready = page.getByRole('region', { name: 'Ready' });
    const shows = (count: number) =>
      expect
        .poll(async () => [
          await ready.getByRole('link').count(),
          await ready.locator('.figure').textContent(),
        ])
        .toEqual([count, String(count)]);
    await page.goto('/beads?label=Backend');
    await shows(3);
    await page.getByRole('searchbox').fill('prufen überweisung ');
    await shows(1);
    await go('Board');
    await shows(4);
    expect(await page.getByRole('searchbox').inputValue()).toBe('');

    const store = openServedStore(project.stateDir)!;
    store.notices.set(
      [7, 6, 5, 4, 3, 2, 1].map((n) => ({
        at: new Date().toISOString(),
        beadId: `b-${n}`,
        message: `Notice ${n}`,
      })),
    );
    store.db.close();
    await go('Overview');
    await page.getByText('Notice 7').waitFor();
    expect(await page.getByText('Notice 1').count()).toBe(0);
    await page.getByRole('button', { name: 'Show more' }).click();
    await page.getByText('Notice 1').waitFor();
  });

  test('gets more rows though the page is refreshed while they are on their way', async () => {
    const project = createProject('embedded', { dev: { runner: 'sim' } });
    await project.seed(Array.from({ length: 60 }, () => ({ labels: ['manual'] })));
    const { page, api, button } = await visit(project);
    await page.goto('/beads');
    const cards = page.getByRole('region', { name: 'Ready' }).getByRole('link');
    await cards.nth(24).waitFor();
    let isHeld = true;
    await page.route(/state=ready/, async (route) => {
      await until(() => !isHeld, 'the request to be let through');
      await route.continue();
    });
    await button('Show more').click();
    await api.add({ title: 'Meanwhile', labels: ['manual'] });
    await page.getByRole('region', { name: 'Ready' }).getByText('61').first().waitFor();
    isHeld = false;
    await cards.nth(49).waitFor();
  });
});
