import { describe, expect, test } from 'vitest';
import { MERGE, shop } from '../landing/shop.ts';
import { standInForClaude } from '../runners/stand-in.ts';
import { browserPath } from '../support/browser.ts';
import { useBrowser } from './visit.ts';

describe.skipIf(!browserPath)('the Inbox', () => {
  const visit = useBrowser();

  test('holds a conflict with the base, a red base, and a role that waits for a first yes', async () => {
    const { project, add, entry, user } = shop();
    const commit = (text: string) => `echo ${text} > shared.txt; git commit -qam ${text}`;
    const dev = entry('echo $name > shared.txt');
    project.setMap({ dev });
    standInForClaude(project, 'exit 1');
    await add('one');
    const { page, api, button, go } = await visit(project);
    const tray = (name: string) => page.getByRole('region', { name });
    await go('Inbox');
    await api.untilWhy('beads-one', 'closed');

    user(commit('mine'));
    await add('two');
    await tray('Conflicts with the base').getByText('in: shared.txt').waitFor();
    user(
      `git merge -q -X ours ${MERGE} -m Resolve; echo BROKEN > base.txt; git add base.txt; git commit -qm Break`,
    );
    await button('Look again').or(button('Resume')).click();
    await tray('Failing branches').getByRole('button', { name: 'Show its output' }).click();
    await tray('Failing branches').getByText('base.txt:BROKEN').waitFor();
    expect(await tray('Conflicts with the base').count()).toBe(0);

    await project.seed(Array.from({ length: 11 }, () => ({ labels: ['docs'] })));
    await tray('Without a role').getByText('11', { exact: true }).waitFor();
    project.setMap({ dev, docs: { runner: 'claude', sandbox: false, budget: { perDay: { dollars: 5 } } } });
    await tray('Paused roles')
      .getByText(/would start a model on 11 ready beads.*up to \$5.00/s)
      .waitFor();
  });
});
