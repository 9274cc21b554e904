// Each page of the dashboard in Chromium, with an empty cache, until it shows its data.
import type { Browser } from 'playwright-core';
import type { Page } from '../services/api/schemas/common.ts';
import type { Run } from '../services/api/schemas/runs.ts';
import { ServiceStack } from '../shared/support/loop.ts';
import { startUp } from '../tests/api/client.ts';
import { launchBrowser } from '../tests/support/browser.ts';
import { openFolder, script } from '../tests/support/folder.ts';
import { openSite, SIZES } from './api.ts';
import { figure, median, sample, type Row } from './measure.ts';
import { makeRepository } from './repository.ts';
import type { Site } from './site.ts';

type Api = Pick<Awaited<ReturnType<typeof startUp>>, 'link' | 'url'>;

const ROUNDS = 3;
const LEDGER_PAGES = ['/', '/inbox', '/beads', '/beads/b-0', '/graph', '/plan', '/runs'];
/** How many files of 100 lines an agent adds. It prints each of them too. */
const CHANGE_SIZES = [1, 500];

/** Resolves, in the page, once a frame with a heading and no placeholder has been drawn. */
const SHOWN = `new Promise((resolve) => {
  const look = () => document.querySelector('h1') && !document.querySelector('.mantine-Skeleton-root')
    ? requestAnimationFrame(() => resolve(performance.now()))
    : requestAnimationFrame(look);
  look();
})`;

/** Logs in, and returns what times a page. */
async function visitor(browser: Browser, { link, url }: Api): Promise<(path: string) => Promise<number>> {
  const login = await browser.newPage();
  await login.goto(link);
  await login.getByText('Needs you').first().waitFor();
  const storageState = await login.context().storageState();
  await login.close();
  const timeOnce = async (path: string): Promise<number> => {
    const page = await browser.newPage({ storageState });
    await page.goto(url + path, { waitUntil: 'commit' });
    return page.evaluate<number>(SHOWN).finally(() => page.close());
  };
  return async (path) => median(await sample(ROUNDS, () => timeOnce(path)));
}

function rowOf(page: string, sizes: number[], unit: string, times: number[]): Row {
  return {
    work: `The page ${page}, at ${sizes.map(figure).join(' and ')} ${unit}`,
    result: times.map((ms) => `${figure(ms)} ms`).join(' and '),
  };
}

async function* ledgerPages(stack: ServiceStack, browser: Browser, redisUrl: string): AsyncGenerator<Row> {
  const visitors = [];
  for (const size of SIZES) visitors.push(await visitor(browser, await openSite(stack, redisUrl, size)));
  for (const path of LEDGER_PAGES) {
    const times = [];
    for (const time of visitors) times.push(await time(path));
    yield rowOf(path, SIZES, 'beads', times);
  }
}

async function* changePages(stack: ServiceStack, browser: Browser, redisUrl: string): AsyncGenerator<Row> {
  const agent =
    'for n in $(seq "${ROUSE_BEAD_ID#b-}"); do seq -f "const line%g = $n;" 100 | tee "file$n.ts"; done';
  const entry = { repo: '..', merge: 'rouse/integration', review: 'person', closeOnSuccess: true };
  const project = openFolder({ redisUrl, map: { dev: script(agent, entry) } });
  stack.defer(project.dispose);
  makeRepository(project.dir, 10);
  const ids = await project.seed(CHANGE_SIZES.map((size) => ({ id: `b-${size}`, labels: ['dev'] })));
  const api = await startUp(project);
  stack.add({ stop: async () => void (await api.up.stop()) });
  for (const id of ids) await api.untilWhy(id, 'review');
  const time = await visitor(browser, api);
  const [reviews, runs] = [[], []] as [number[], number[]];
  for (const id of ids) {
    const [run] = ((await api.get(`/api/runs?beadId=${id}`)) as Page<Run>).items;
    reviews.push(await time(`/review/${id}`));
    runs.push(await time(`/runs/${run?.id}`));
  }
  yield rowOf('of a review', CHANGE_SIZES, 'files of 100 lines', reviews);
  yield rowOf('of a run', CHANGE_SIZES, 'files of 100 lines', runs);
}

export async function* pages({ redisUrl }: Site): AsyncGenerator<Row> {
  const stack = new ServiceStack();
  try {
    const browser = await launchBrowser();
    stack.defer(() => browser.close());
    yield* changePages(stack, browser, redisUrl);
    yield* ledgerPages(stack, browser, redisUrl);
  } finally {
    await stack.stop();
  }
}
