import axe, { type AxeResults } from 'axe-core';
import { describe, expect, test } from 'vitest';
import { browserPath } from '../support/browser.ts';
import { everything, PAGES, WHY_CODES } from './everything.ts';
import { useBrowser } from './visit.ts';

describe.skipIf(!browserPath)('the dashboard', () => {
  const visit = useBrowser();

  test('has nothing that axe finds serious, light or dark, and nothing too small for a finger', async () => {
    const { project, seed } = everything();
    const { page, api, button } = await visit(project, { reducedMotion: 'reduce' });
    await page.addInitScript(axe.source);
    const findings: string[] = [];
    async function examine(name: string) {
      await page.getByRole('heading', { level: 1, includeHidden: true }).waitFor({ state: 'attached' });
      await expect.poll(() => page.locator('.mantine-Skeleton-root').count()).toBe(0);
      for (const colorScheme of ['dark', 'light'] as const) {
        await page.emulateMedia({ colorScheme });
        await page.locator(`html[data-mantine-color-scheme=${colorScheme}]`).waitFor();
        // Colours are measured as they will be, and not halfway through their transition.
        await page.evaluate('document.getAnimations().forEach((each) => each.cancel())');
        const { violations } = await page.evaluate<AxeResults>(`axe.run({ resultTypes: ['violations'] })`);
        for (const { id, impact, nodes } of violations)
          if (impact === 'serious' || impact === 'critical')
            findings.push(
              ...nodes.map(
                ({ html, failureSummary }) => `${name}, ${colorScheme}, ${id}: ${html} ${failureSummary}`,
              ),
            );
      }
      const size = page.viewportSize()!;
      await page.setViewportSize({ width: 360, height: 740 });
      const small = await page
        .locator('button:visible, a.mantine-Button-root:visible')
        .evaluateAll((all) =>
          all
            .filter((each) => each.isConnected && Math.min(each.offsetWidth, each.offsetHeight) < 40)
            .map((each) => each.outerHTML),
        );
      findings.push(...small.map((html) => `${name}, under 40 px on a phone: ${html}`));
      await page.setViewportSize(size);
    }

    await page.reload();
    await examine('no beads');
    await api.post('/api/roles/docs/pause');
    await seed();
    for (const [name, code] of Object.entries(WHY_CODES)) await api.untilWhy(`shop-${name}`, code);
    const [run] = (await api.get('/api/runs?beadId=shop-done')).items;
    for (const path of [...PAGES, `/runs/${run.id}`]) {
      await page.goto(path);
      if (path === '/plan') {
        await page.getByLabel('Plan', { exact: true }).fill('- [ ] One\n- [x] Two');
        await page.getByRole('region', { name: 'Graph' }).waitFor();
      }
      await examine(path);
    }
    await page.getByRole('tab', { name: 'Evidence' }).click();
    await examine('evidence');
    await button('New bead').click();
    await page.getByRole('combobox', { name: 'Labels' }).fill('dev,');
    await examine('a new bead');
    await button('Discard').click();
    await button('Log out').click();
    await page.getByRole('heading', { name: 'Log in to Rouse' }).waitFor();
    await examine('the login');
    expect(findings).toEqual([]);
  }, 240_000);
});
