import { describe, expect, test } from 'vitest';
import { browserPath } from '../support/browser.ts';
import { createProject, onBothLedgers } from '../support/project.ts';
import { useBrowser } from './visit.ts';

/** Five phases of five items, and five items that are linked to nothing. Half of them are ticked. */
const PLAN = Array.from({ length: 30 }, (_, n) => {
  const phase = Math.floor(n / 5) + 1;
  const after = phase > 1 && phase < 6 ? `; after: Phase ${phase - 1}` : '';
  const heading = n % 5 ? '' : `\n## Phase ${phase}: Work (labels: manual${after})\n`;
  return `${heading}- [${n < 13 || n > 27 ? 'x' : ' '}] Item ${n}`;
}).join('\n');

describe.skipIf(!browserPath)('the graph', () => {
  const visit = useBrowser();

  onBothLedgers('of a pasted plan', (kind) => {
    test('is previewed, then shows all 30 beads by state, moves nothing at a close, and keeps its place', async () => {
      const project = createProject(kind, { dev: { runner: 'sim' } });
      await project.seed([{ title: 'Long ago', status: 'closed', closed_at: '2020-01-01T00:00:00Z' }]);
      const { page, api, button, go } = await visit(project, { viewport: { width: 1280, height: 600 } });
      const graph = page.getByRole('region', { name: 'Graph' });
      const legend = page.getByRole('status', { name: 'Beads by state' });

      await go('Plan');
      await page.getByLabel('Plan', { exact: true }).fill('- [ ] One (priority: 9)');
      await page
        .getByRole('alert')
        .getByText(/line 1/i)
        .waitFor();
      await page.getByLabel('Plan', { exact: true }).fill(PLAN);
      await legend.getByText('15 new').waitFor();
      expect(await graph.getByText(/^Item \d+$/).count()).toBe(30);
      expect((await api.get('/api/status')).counts.total).toBe(1);
      await button('Apply: 15 new beads').dblclick();
      await page.getByRole('link', { name: 'Show all current work' }).click();
      await page.getByRole('heading', { name: 'Graph', exact: true }).waitFor();
      await page.getByRole('note').getByText('Left out, as no part of this work: 1 finished bead.').waitFor();
      expect(await legend.textContent()).toBe('30 beads5 no agent10 blocked15 done');

      await graph.getByRole('link', { name: 'Item 29' }).scrollIntoViewIfNeeded();
      const boxes = () =>
        graph
          .getByRole('link')
          .evaluateAll((all) => all.map((each) => each.getBoundingClientRect().toJSON()));
      const before = await boxes();
      expect(before.filter(({ width }) => width >= 150)).toHaveLength(30);
      const { nodes } = await api.get('/api/graph');
      for (const title of ['Item 13', 'Item 25'])
        await project.ok(['done', nodes.find((node: { title: string }) => node.title === title).id]);
      await legend.getByText('17 done').waitFor();
      expect(await boxes()).toEqual(before);

      await graph.getByRole('link', { name: 'Item 29' }).click();
      await page.getByRole('heading', { name: 'Item 29' }).waitFor();
      await page.goBack();
      await expect.poll(boxes).toEqual(before);
    });
  });

  test('of 300 beads is grouped by epic, and a group opens', async () => {
    const project = createProject('embedded', { dev: { runner: 'sim' } });
    await project.seed(
      Array.from({ length: 300 }, (_, n) =>
        n < 10
          ? { id: `b-${n}`, title: `Epic ${n}`, issue_type: 'epic', dependsOn: n ? [`b-${n - 1}`] : [] }
          : { id: `b-${n}`, parent: `b-${n % 10}`, status: n % 20 ? 'open' : 'closed' },
      ),
    );
    const { page } = await visit(project);
    await page.goto('/graph');
    const graph = page.getByRole('region', { name: 'Graph' });
    await graph.getByRole('button', { name: 'Epic 0' }).getByText('15 no agent, 1 parent, 14 done').click();
    await page.getByRole('note').getByText('The other 270 beads are in other groups').waitFor();
    await expect.poll(() => graph.getByRole('link').count()).toBe(30);
    await page.goBack();
    await expect.poll(() => graph.getByRole('button').count()).toBe(10);
  });
});
