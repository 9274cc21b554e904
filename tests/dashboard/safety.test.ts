import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { browserPath } from '../support/browser.ts';
import { createProject, script } from '../support/project.ts';
import { useBrowser } from './visit.ts';

const SIM = { dev: { runner: 'sim' } };
const HTML = '<img id=planted src=x onerror=alert(1)>';

describe.skipIf(!browserPath)('the dashboard', () => {
  const visit = useBrowser();

  test('shows HTML as text on every page, none of which is wider than a phone', async () => {
    const agent = `echo '${HTML}'; touch '${HTML}'; rouse ask $ROUSE_BEAD_ID '${HTML}'`;
    const project = createProject('embedded', { dev: script(agent) });
    const { page, api } = await visit(project, { viewport: { width: 360, height: 740 } });
    const title = HTML + 'W'.repeat(300);
    const id = await api.add({ title, description: title, labels: ['dev', HTML] });
    await api.add({ title, dependsOn: [id] });
    await api.untilWhy(id, 'waiting');
    const [run] = (await api.get('/api/runs')).items;

    for (const path of [
      '/beads?column=claimed',
      `/beads/${id}`,
      '/graph',
      '/inbox',
      '/runs',
      `/runs/${run.id}`,
    ]) {
      await page.goto(path);
      await page.getByText(title).first().waitFor();
      expect([path, await page.locator('#planted').count()]).toEqual([path, 0]);
      expect([path, await page.evaluate('document.documentElement.scrollWidth')]).toEqual([path, 360]);
    }
    expect(await page.getByRole('log').textContent()).toContain(HTML);
    await page.getByRole('tab', { name: 'Evidence' }).click();
    await page.getByText(`files/${HTML}`).waitFor();
    expect(await page.locator('#planted').count()).toBe(0);
  });

  test('logs in once by a link or with the token, and opens Bull Board and the reference', async () => {
    const { page, api, context } = await visit(createProject('embedded', SIM), { colorScheme: 'dark' });
    expect(page.url()).toBe(`${api.url}/`);
    expect(JSON.stringify(await context.storageState())).not.toContain(api.token);
    await page.getByRole('button', { name: 'Use light colours' }).click();
    expect(await page.locator('html').getAttribute('data-mantine-color-scheme')).toBe('light');
    await page.getByRole('link', { name: 'Raw jobs' }).click();
    await page.getByRole('link', { name: '@sessions' }).first().waitFor();
    await page.goto('/docs');
    await page.getByText('Create a bead').waitFor();

    await page.goto('/');
    await Promise.all([
      page.waitForResponse('**/api/logout'),
      page.getByRole('button', { name: 'Log out' }).click(),
    ]);
    await page.goto(api.link);
    await page.getByText('the link has been used').waitFor();
    await page.goto('/jobs');
    await page.getByLabel('Token', { exact: true }).fill(api.token);
    await page.keyboard.press('Enter');
    await page.getByRole('link', { name: '@sessions' }).first().waitFor();
    await page.goto('/?next=https://example.com/jobs');
    await page.getByRole('heading', { name: 'Overview' }).waitFor();
  });

  test(`can be neither read nor posted to by another site's page, even one on the same host`, async () => {
    const { api, context } = await visit(createProject('embedded', SIM));
    const cookies: unknown[] = [];
    const site = createServer((request, response) => {
      cookies.push(request.headers.cookie);
      response.setHeader('content-type', 'text/html').end('<p>Another site');
    }).listen(0, '127.0.0.1');
    onTestFinished(() => void site.close());
    await once(site, 'listening');
    const other = await context.newPage();
    await other.goto(`http://127.0.0.1:${(site.address() as AddressInfo).port}`);

    const outcomes = await other.evaluate(async (url) => {
      const attempt = (path: string, init?: RequestInit) =>
        fetch(url + path, { credentials: 'include', ...init }).then(
          (response) => response.text(),
          () => '',
        );
      const body = '{"title":"Planted"}';
      return Promise.all([
        attempt('/api/status'),
        attempt('/jobs/api/queues'),
        attempt('/api/pause', { method: 'POST', mode: 'no-cors' }),
        attempt('/api/beads', { method: 'POST', mode: 'no-cors', body }),
        attempt('/api/beads', { method: 'POST', headers: { 'content-type': 'application/json' }, body }),
      ]);
    }, api.url);
    expect(outcomes.join('')).toBe('');
    expect(cookies.filter(Boolean)).toEqual([]);
    const { counts, roles } = await api.get('/api/status');
    expect([counts.total, roles[0].pause]).toEqual([0, undefined]);
    expect((await api.send('/')).headers.get('content-security-policy')).toContain(`frame-ancestors 'none'`);
  });
});
