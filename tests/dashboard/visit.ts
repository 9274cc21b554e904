import type { Browser, BrowserContextOptions } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { startUp } from '../api/client.ts';
import { launchBrowser } from '../support/browser.ts';
import type { Project } from '../support/project.ts';

/** Shares one browser among a suite's tests. Each visit starts the fleet and logs in by the link that it prints. */
export function useBrowser() {
  let browser: Browser;
  beforeAll(async () => void (browser = await launchBrowser()));
  afterAll(() => browser.close());

  return async function visit(project: Project, options?: BrowserContextOptions, start = startUp) {
    const api = await start(project);
    const context = await browser.newContext({ baseURL: api.url, ...options });
    const page = await context.newPage();
    const faults: string[] = [];
    page.on('pageerror', ({ message }) => faults.push(message));
    page.on(
      'console',
      (line) => void (/Content.Security.Policy/i.test(line.text()) && faults.push(line.text())),
    );
    page.on(
      'request',
      (request) =>
        void (
          /^https?:/.test(request.url()) &&
          !request.url().startsWith(api.url) &&
          faults.push(request.url())
        ),
    );
    onTestFinished(async () => {
      await context.close();
      expect(faults, 'script errors, and requests to other sites').toEqual([]);
    });
    await page.goto(api.link);
    await page.getByText('Live', { exact: true }).waitFor();
    const button = (name: string) => page.getByRole('button', { name, exact: true });
    /** Follows a link of the menu. */
    const go = (name: string) => page.getByRole('navigation').getByRole('link', { name }).click();
    return { api, page, context, button, go };
  };
}
