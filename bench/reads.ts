// Search, and how long each read of the API keeps the fleet waiting. `rouse up` has one thread for both.
import { Agent } from 'node:http';
import type { Page } from '../services/api/schemas/common.ts';
import type { Run } from '../services/api/schemas/runs.ts';
import { ServiceStack } from '../shared/support/loop.ts';
import { sleep } from '../shared/support/time.ts';
import { startUp } from '../tests/api/client.ts';
import type { SeedBead } from '../tests/support/bd-seed.ts';
import { openFolder } from '../tests/support/folder.ts';
import { call, timeCalls, UNCACHED_GAP_MS, type ApiSite } from './api.ts';
import { figure, median, sample, timed, type Row } from './measure.ts';
import type { Site } from './site.ts';

const LARGE = 100_000;
const LONGEST_STALL_MS = 50;

const VERBS = ['Fix', 'Add', 'Remove', 'Test', 'Document', 'Speed up', 'Rename'];
const THINGS = 'login invoice cache export search upload session report import theme queue'.split(' ');
const PLACES = 'checkout settings dashboard importer scheduler mailer gateway archive profile'.split(' ');

/** Four in five beads are `dev`'s. The rest are for a paused role, or for none, and some of them ask a question. */
function beadAt(n: number): SeedBead {
  const pick = (words: string[]): string => words[n % words.length] ?? '';
  const id = `b-${((n + 1) * 2_654_435_761).toString(36)}`;
  const question = {
    issue_id: id,
    author: 'held-agent',
    text: 'QUESTION: Which?',
    created_at: '2026-01-01T00:00:00Z',
  };
  return {
    id: n < 2 ? `b-${n}` : id,
    title: `${pick(VERBS)} the ${pick(THINGS)} in the ${pick(PLACES)}${n === 1 ? ' für Überweisungen' : ''}`,
    description: 'What is wrong, and what done looks like. '.repeat(5),
    labels: n === 1 ? ['held', 'rare'] : [n % 10 > 1 ? 'dev' : n % 20 === 10 ? 'nobody' : 'held'],
    ...(n % 100 === 11 && { parent: 'b-0' }),
    ...(n % 100 === 21 && { comments: [question] }),
  };
}

const isDevs = ({ labels }: SeedBead): boolean => labels?.[0] === 'dev';

/** With `worked`, the fleet has run and closed `dev`'s beads. Without, they are imported closed. */
async function openSite(
  stack: ServiceStack,
  { redisUrl }: Site,
  size: number,
  worked: boolean,
): Promise<ApiSite> {
  const project = openFolder({
    redisUrl,
    map: { dev: { runner: 'sim', concurrency: 128 }, held: { runner: 'sim' } },
  });
  stack.defer(project.dispose);
  const beads = Array.from({ length: size }, (_, n) => beadAt(n));
  const closed = { status: 'closed', closed_at: '2026-01-01T00:00:00Z' };
  await project.seed(beads.map((bead) => (worked || !isDevs(bead) ? bead : { ...bead, ...closed })));
  await project.ok(['pause', 'held']);
  Object.assign(project.env, project.fleetEnv);
  if (worked) {
    // A drain that leaves a paused role exits 1, so its summary says whether the work was done.
    const { stdout, stderr } = await project.run(['drain', '--json']);
    const { runs } = JSON.parse(stdout) as { runs: { done?: number } };
    if (runs.done !== beads.filter(isDevs).length) throw new Error(`The drain left work: ${stdout}${stderr}`);
  }
  const api = await startUp(project);
  stack.add({ stop: async () => void (await api.up.stop()) });
  const run = ((await api.get('/api/runs')) as Page<Run>).items[0]?.id ?? '';
  const agent = new Agent({ keepAlive: true });
  stack.defer(() => agent.destroy());
  return { ...api, agent, names: { ':bead': 'b-0', ':run': run } };
}

const SEARCHES = [
  'search=the',
  'search=the+in',
  'search=uberweisungen',
  'search=uberweisungen&state=ready',
  'search=zebra',
  'search=zebra&state=done',
  'search=the&state=done',
  'label=RARE',
  'label=rare&state=ready',
];

export async function* search(site: Site): AsyncGenerator<Row> {
  const stack = new ServiceStack();
  try {
    const sites = [await openSite(stack, site, 100, false), await openSite(stack, site, LARGE, false)];
    // The gap is a person's: what the API shares between requests has run out by the next one.
    for (const query of SEARCHES)
      yield await timeCalls(sites, [['GET', `/api/beads?${query}`]], {
        gapMs: UNCACHED_GAP_MS,
        mustScale: true,
      });
    // Too short for the index.
    yield await timeCalls(sites, [['GET', '/api/beads?search=%C3%9F']]);
  } finally {
    await stack.stop();
  }
}

/** The plain form of each read, and the filters that leave it the most to look through. */
const READS = [
  ...[
    '/api/status',
    '/api/inbox',
    '/api/questions',
    '/api/parked',
    '/api/reviews',
    '/api/landing',
    '/api/report',
  ],
  ...['/api/beads', '/api/beads?limit=500', '/api/beads?offset=99000', '/api/beads?state=done&offset=79000'],
  ...['/api/beads?status=deferred', '/api/beads?assignee=nobody', '/api/beads?parent=:bead'],
  ...['/api/beads?search=%C3%9F&state=done', '/api/beads?search=login+cache&state=done'],
  ...['/api/beads?label=nobody&state=ready', '/api/beads?label=held&search=zebra'],
  ...['/api/beads/:bead', '/api/beads/:bead/why', '/api/beads/:bead/drop'],
  ...['/api/graph', '/api/graph?limit=1000', '/api/graph?around=:bead'],
  ...[
    '/api/runs',
    '/api/runs?role=held',
    '/api/runs?outcome=failed',
    '/api/runs?live=true',
    '/api/runs?offset=79000',
  ],
  ...['/api/runs/:run', '/api/runs/:run/output', '/api/runs/:run/transcript', '/api/runs/:run/evidence'],
  ...[
    '/api/activity?minutes=525600',
    '/api/log?limit=500',
    '/api/queues',
    '/api/queues/held/jobs',
    '/api/workers',
  ],
  ...['/api/events', '/metrics', '/readyz', '/jobs/api/queues'],
];

/** The longest that `/healthz`, which does nothing, has to wait while the read is answered. */
async function stallOf(site: ApiSite, path: string): Promise<number> {
  await sleep(UNCACHED_GAP_MS);
  const read = { isOver: false };
  const reading = call(site, ['GET', path]).finally(() => (read.isOver = true));
  const waits: number[] = [];
  while (!read.isOver) waits.push(await timed(() => call(site, ['GET', '/healthz'])));
  await reading;
  return Math.max(...waits);
}

export async function* stalls(site: Site): AsyncGenerator<Row> {
  const stack = new ServiceStack();
  try {
    const large = await openSite(stack, site, LARGE, true);
    for (const path of READS) {
      const ms = median(await sample(7, () => stallOf(large, path)));
      const work = `The longest stall from GET ${path}, at ${figure(LARGE)} beads and 80,000 runs`;
      yield {
        work,
        result: `${figure(ms)} ms`,
        target: `at most ${LONGEST_STALL_MS} ms`,
        met: ms <= LONGEST_STALL_MS,
      };
    }
  } finally {
    await stack.stop();
  }
}
