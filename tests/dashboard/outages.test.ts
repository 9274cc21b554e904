import { describe, test } from 'vitest';
import { clientOf } from '../api/client.ts';
import { wrapBd } from '../support/bd-wrapper.ts';
import { hasBd } from '../support/bd.ts';
import { browserPath } from '../support/browser.ts';
import { createProject, type Project, type Started } from '../support/project.ts';
import { useBrowser } from './visit.ts';

const SIM = { dev: { runner: 'sim' } };

describe.skipIf(!browserPath)('the banner', () => {
  const visit = useBrowser();

  test('says when the watcher, the ledger service or the API is frozen, and goes when they thaw', async () => {
    let services: Started[] = [];
    async function apart(project: Project) {
      services = await Promise.all(['watcher', 'ledger', 'api'].map((name) => project.serve([name])));
      const client = await clientOf(project);
      await client.ready();
      return { ...client, up: services[2]!, link: await project.ok(['open']) };
    }
    const { page } = await visit(createProject('embedded', SIM), {}, apart);
    const [watcher, ledger, api] = services.map(({ child }) => child);
    const warns = async (warning: string, badge: string) => {
      await page.getByRole('alert').getByText(warning).waitFor();
      await page.getByRole('banner').getByText(badge).waitFor();
    };
    // Frozen together, so that the test waits for one silence and not two.
    for (const child of [watcher!, ledger!]) child.kill('SIGSTOP');
    await warns('The ledger service has gone quiet', 'Stalled');
    ledger!.kill('SIGCONT');
    await warns('The watcher has gone quiet', 'Stalled');

    await page.clock.install();
    await page.reload();
    await warns('The watcher has gone quiet', 'Stalled');
    api!.kill('SIGSTOP');
    await page.clock.fastForward(15_000);
    await warns('Rouse is not answering', 'Offline');
    for (const { child } of services) child.kill('SIGCONT');
    await page.getByText('Live', { exact: true }).waitFor();
  });

  test.skipIf(!hasBd)(
    'quotes a failing bd, and the bead that could not be created is made once it is back',
    async () => {
      const project = createProject('bd', SIM);
      const wrapper = wrapBd(project.ledger!);
      Object.assign(project.env, wrapper.env, { ROUSE_POLL_SECONDS: '1' });
      const { page, button } = await visit(project);
      await button('New bead').click();
      await page.getByLabel('Title').fill('Patient');
      wrapper.setFault({ kind: 'fail', text: 'database is on fire' });
      await button('Create').click();
      await page.getByText(/on fire.*safe to try again/s).waitFor();
      await page.getByText(/The ledger is failing.*on fire/s).waitFor();
      await page.getByText('This page shows the ledger as it was').waitFor();
      wrapper.clearFault();
      await page.getByText('Live', { exact: true }).waitFor();
      await button('Create').click();
      await page.getByRole('heading', { name: 'Patient' }).waitFor();
    },
  );
});
