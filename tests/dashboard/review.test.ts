import { describe, expect, test } from 'vitest';
import { shop } from '../landing/shop.ts';
import { browserPath } from '../support/browser.ts';
import { useBrowser } from './visit.ts';

describe.skipIf(!browserPath)('in a browser', () => {
  const visit = useBrowser();

  test('on a phone, a change is read, rejected, approved and reverted', async () => {
    const work = `echo "<img src=x onerror=alert(1)> \u202e$(printf 'long%.0s' $(seq 40))" >> a.txt; echo '{"lockfileVersion": 3}' > package-lock.json`;
    const { project, add, closed, files } = shop(work, { review: 'person' });
    await add('a');
    const { page } = await visit(project, { viewport: { width: 375, height: 740 } });
    await page.goto('/inbox');
    await page.getByRole('link', { name: 'Review' }).click({ timeout: 60_000 });
    await page.getByText('+<img src=x onerror=alert(1)> \\u202elong').waitFor();
    await page.getByText(`The check 'sh check.sh' passed`).waitFor();
    expect(await page.getByText('lockfileVersion').count()).toBe(0);
    await page.getByRole('button', { name: /package-lock.json/ }).click();
    await page.getByText('lockfileVersion').waitFor();
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(375);

    await page.getByLabel('What should change').fill('Twice');
    await page.getByRole('button', { name: 'Reject' }).click();
    await page.getByText('has made a new commit').waitFor({ timeout: 60_000 });
    await page.getByRole('button', { name: 'Approve' }).click({ timeout: 60_000 });
    await closed('a');
    expect(files()).toContain('a.txt');

    await page.getByRole('button', { name: 'Revert' }).click();
    await page.getByRole('button', { name: 'Revert it' }).click();
    await page.getByText('Reverted', { exact: true }).waitFor({ timeout: 60_000 });
    expect(files()).toEqual(['shared.txt']);
  });
});
