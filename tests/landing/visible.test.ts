import { describe, expect, test } from 'vitest';
import { startUp, type Client } from '../api/client.ts';
import { useBrowser } from '../dashboard/visit.ts';
import { browserPath } from '../support/browser.ts';
import { MERGE, OWN_FILE, shop } from './shop.ts';

const LONG_TITLE = 'Reconcile <b>invoices</b> with services/billing/reconciliation/outstanding_balances.ts';
const SOON = { timeout: 60_000 };

/** A shop whose checks wait until `open` is called. */
function heldShop() {
  const it = shop(OWN_FILE.replace('$name', '$id'), { base: 'main' });
  const { wait, open } = it.gate();
  it.inCheck(`touch "$HOME/checking"; ${wait}`);
  /** Leaves one bead in its check, and one waiting behind it. */
  async function submitTwo(api: Client) {
    const first = await api.add({ title: 'First', labels: ['dev'] });
    await it.exists('checking');
    const second = await api.add({ title: LONG_TITLE, labels: ['dev'] });
    await api.untilWhy(second, 'landing');
    return [first, second] as const;
  }
  return { ...it, open, submitTwo };
}

test('the queue shows in status, why, the API, the log and the metrics, until its work has landed', async () => {
  const { project, user, open, submitTwo } = heldShop();
  const api = await startUp(project);
  const [first, second] = await submitTwo(api);
  const gauges = async () =>
    Object.fromEntries(
      [...(await api.get('/metrics')).matchAll(/^rouse_((?:landing|branch)_\w+)\{.*\} (\d+)$/gm)].map(
        ([, name, value]) => [name, Number(value)],
      ),
    );
  const events = async (type: string) =>
    (await api.get('/api/log')).items.filter((event: { type: string }) => event.type === type);

  expect(await project.ok(['status'])).toContain(
    `${MERGE} is 0 ahead of main and 0 behind it; 2 beads are in its queue (1 being checked).`,
  );
  expect(await project.ok(['why', first])).toContain(`is finished, and is being checked on ${MERGE}.`);
  expect(await project.ok(['why', second])).toContain(
    `waits to be checked and put on ${MERGE}, with 1 bead before it.`,
  );
  expect((await api.get('/api/status')).landing).toMatchObject([
    { branch: MERGE, tip: 'unchecked', submissions: 2, checking: 1, kept: 0 },
  ]);
  expect((await api.get('/api/landing')).items).toMatchObject([
    { beadId: first, title: 'First', branch: MERGE, state: 'checking' },
    { beadId: second, title: LONG_TITLE, branch: MERGE, state: 'waiting' },
  ]);
  expect(await events('submitted')).toMatchObject(
    [first, second].map((beadId) => ({ beadId, branch: MERGE })),
  );
  expect(await events('landed')).toEqual([]);
  expect(await gauges()).toMatchObject({ landing_submissions: 2, landing_checking: 1, branch_ahead: 0 });

  open();
  await expect.poll(async () => (await api.get('/api/status')).counts.done, SOON).toBe(2);
  expect(await project.ok(['status'])).toContain(
    `${MERGE} is 2 ahead of main and 0 behind it; nothing is in its queue.`,
  );
  expect((await api.get('/api/status')).landing).toMatchObject([{ tip: 'green', submissions: 0 }]);
  expect((await api.get('/api/landing')).items).toEqual([]);
  expect(await events('landed')).toMatchObject([
    { beadId: first, commit: user(`git rev-parse ${MERGE}~`) },
    { beadId: second, commit: user(`git rev-parse ${MERGE}`) },
  ]);
  expect(await gauges()).toMatchObject({ landing_submissions: 0, landing_checking: 0, branch_ahead: 2 });
});

describe.skipIf(!browserPath)('on a phone', () => {
  const visit = useBrowser();

  test('the overview follows the queue as it fills and empties, within the width of the screen', async () => {
    const { project, open, submitTwo } = heldShop();
    const { page, api } = await visit(project, { viewport: { width: 360, height: 740 } });
    await submitTwo(api);

    await page.getByRole('heading', { name: 'Merge queue' }).waitFor();
    await page.getByText('0 ahead of main, 0 behind · 2 queued').waitFor();
    const table = page.getByRole('table', { name: 'Queued beads' });
    await expect
      .poll(() => table.getByRole('row').allTextContents(), SOON)
      .toEqual([expect.stringContaining('FirstChecking'), expect.stringContaining(`${LONG_TITLE}Waiting`)]);
    const { x, width } = (await table.getByText('Waiting').boundingBox())!;
    expect(x + width).toBeLessThan(360);

    open();
    await page.getByText('2 ahead of main, 0 behind · 0 queued').waitFor();
    await page.getByText('Passes', { exact: true }).waitFor();
    expect(await table.count()).toBe(0);
  });
});
