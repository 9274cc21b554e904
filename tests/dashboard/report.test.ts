import { describe, expect, test } from 'vitest';
import { shop } from '../landing/shop.ts';
import { browserPath } from '../support/browser.ts';
import { useBrowser } from './visit.ts';

describe.skipIf(!browserPath)('in a browser', () => {
  const visit = useBrowser();

  test("the Overview opens with the last day's beads, their cost, and what is not merged", async () => {
    const work = `echo '{"dollars": 0.25}' > "$ROUSE_USAGE_FILE"; if [ "$name" = asks ]; then rouse ask "$id" 'Which?'; else echo work > "$id.txt"; fi`;
    const { project, add, drain } = shop(work);
    await add('asks');
    await project.seed([{ title: '<b>Write</b> the schema', labels: ['dev'] }]);
    await drain();
    const { page } = await visit(project);
    const report = page.getByRole('region', { name: 'The last 24 hours' });
    await report.getByText('2 beads, 2 runs. Cost: $0.50. 1 thing waits for you').waitFor();
    expect(await report.getByRole('row', { name: '<b>Write</b>' }).innerText()).toMatch(
      /Closed\s+1 file, \+1 −0\s+1\s+\$0.25/i,
    );
    await report.getByText('Not yet in main, 1 commit on rouse/integration').waitFor();
  });
});
