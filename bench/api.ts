// The API under `rouse up`, on an embedded ledger of each size, measured in turns.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import autocannon from 'autocannon';
import type { Page } from '../services/api/schemas/common.ts';
import type { Evidence, Run } from '../services/api/schemas/runs.ts';
import { ServiceStack } from '../shared/support/loop.ts';
import { sleep } from '../shared/support/time.ts';
import { startUp } from '../tests/api/client.ts';
import { openFolder, ROOT, script } from '../tests/support/folder.ts';
import { median, type Row } from './measure.ts';

export type ApiSite = Awaited<ReturnType<typeof startUp>> & { names: Record<string, string>; agent: Agent };
type Call = [method: 'GET' | 'POST', path: string, body?: object];

export const SIZES = [100, 100_000];
const LOAD_ROUNDS = 3;
/** Longer than the API keeps a status. */
export const UNCACHED_GAP_MS = 110;

const gets = (...paths: string[]): Call[][] => paths.map((path) => [['GET', path]]);

/** The calls of one entry are timed together, since each undoes the other. */
const CALLS: Call[][] = [
  ...gets('/api/status', '/api/beads', '/api/beads?state=ready', '/api/beads?state=done'),
  ...gets(
    '/api/beads?search=nothing',
    '/api/beads?label=nothing',
    '/api/beads/:bead',
    '/api/beads/:bead/why',
  ),
  ...gets('/api/graph', '/api/queues', '/api/queues/held/jobs', '/api/workers', '/api/activity', '/api/runs'),
  ...gets('/api/runs/:run', '/api/runs/:run/trace', '/api/runs/:run/output', '/api/runs/:run/evidence'),
  ...gets('/api/evidence/:sha256', '/api/questions', '/api/parked', '/api/skills', '/api/events', '/metrics'),
  ...gets('/healthz', '/readyz', '/docs/json', '/jobs/api/queues', '/'),
  ...gets('/api/inbox', '/api/report', '/api/reviews', '/api/landing', '/api/log'),
  [['POST', '/api/login']],
  [['POST', '/api/beads', { title: 'New', labels: ['held'] }]],
  [['POST', '/api/beads/:bead/answer', { text: 'Yes' }]],
  [
    ['POST', '/api/beads/:bead/cancel'],
    ['POST', '/api/beads/:bead/retry'],
  ],
  [['POST', '/api/beads/:bead/edit', { title: 'Corrected' }]],
  [['POST', '/api/beads/:bead/comment', { text: 'Noted' }]],
  [['POST', '/api/beads/:bead/tell', { text: 'Keep the flag' }]],
  [
    ['POST', '/api/beads/:bead/drop'],
    ['POST', '/api/beads/:bead/reopen'],
  ],
  [['POST', '/api/sessions', { projectId: 'prj_bench', goal: 'Measure', prompt: 'dry-run' }]],
  [
    ['POST', '/api/roles/dev/pause'],
    ['POST', '/api/roles/dev/resume'],
  ],
];
const MUST_SCALE = ['GET /api/status', 'GET /api/beads'];

const EMPTY_SERVER = `
  const app = require('fastify')().get('/', (_, reply) => void reply.send({}));
  app.listen({ host: '127.0.0.1', port: 0 }).then(console.log);
  process.stdin.resume().on('end', () => process.exit());`;

const whole = (value: number): string => Math.round(value).toLocaleString('en');

/** Four beads in five are closed. The rest wait, in chains of two, for a role that is paused. */
export async function openSite(stack: ServiceStack, redisUrl: string, size: number): Promise<ApiSite> {
  const project = openFolder({
    redisUrl,
    map: { dev: script('echo done', { closeOnSuccess: true }), held: { runner: 'sim' } },
  });
  stack.defer(project.dispose);
  await project.seed(
    Array.from({ length: size }, (_, n) => ({
      id: `b-${n}`,
      title: `Piece of work number ${n}`,
      description: 'What is wrong, and what done looks like. '.repeat(5),
      labels: ['held'],
      ...(n % 10 > 1 && { status: 'closed', closed_at: new Date(n * 1000).toISOString() }),
      dependsOn: n % 10 === 1 ? [`b-${n - 1}`] : [],
    })),
  );
  await project.ok(['pause', 'held']);
  Object.assign(project.env, project.fleetEnv);
  const api = await startUp(project);
  stack.add({ stop: async () => void (await api.up.stop()) });
  await api.untilWhy(await api.add({ title: 'Has a run', labels: ['dev'] }), 'closed');
  const run = ((await api.get('/api/runs')) as Page<Run>).items[0]?.id ?? '';
  const sha256 = ((await api.get(`/api/runs/${run}/evidence`)) as Evidence).records[0]?.sha256 ?? '';
  const agent = new Agent({ keepAlive: true });
  stack.defer(() => agent.destroy());
  return { ...api, agent, names: { ':bead': 'b-0', ':run': run, ':sha256': sha256 } };
}

/** Ends with the answer or, for a stream, with its first event. */
export function call(
  { url, headers, agent, names }: ApiSite,
  [method, path, body = {}]: Call,
): Promise<void> {
  const options = { method, agent, headers: { ...headers, 'content-type': 'application/json' } };
  return new Promise((resolve, reject) => {
    request(url + path.replace(/:\w+/, (name) => names[name] ?? name), options, (response) => {
      if ((response.statusCode ?? 500) >= 300)
        reject(new Error(`${method} ${path} answered ${response.statusCode}`));
      if (path === '/api/events') response.on('data', () => response.destroy());
      response.resume().on('close', resolve).on('end', resolve);
    })
      .on('error', reject)
      .end(method === 'POST' ? JSON.stringify(body) : undefined);
  });
}

export async function timeCalls(
  sites: ApiSite[],
  calls: Call[],
  { gapMs = 0, mustScale = false } = {},
): Promise<Row> {
  const name = `${calls[0]?.[0] ?? ''} ${calls.map(([, path]) => path).join(' then ')}`;
  // Writes are few, so that the small ledger stays small.
  const most = name.startsWith('POST') ? 9 : 301;
  const times = sites.map((): number[] => []);
  const deadline = performance.now() + 600;
  for (let round = 0; round < most && (round < 9 || performance.now() < deadline); round++) {
    if (gapMs > 0) await sleep(gapMs);
    for (const [index, site] of sites.entries()) {
      const started = performance.now();
      for (const each of calls) await call(site, each);
      times[index]?.push(performance.now() - started);
    }
  }
  const [small = NaN, large = NaN] = times.map(median);
  return {
    work: `${name}${gapMs > 0 ? ' (not cached)' : ''}, at ${SIZES.map(whole).join(' and ')} beads`,
    result: `${small.toFixed(2)} ms and ${large.toFixed(2)} ms`,
    ...((mustScale || MUST_SCALE.includes(name)) && { target: 'at most 2× slower', met: large <= 2 * small }),
  };
}

async function rateOf(url: string, headers: Record<string, string>): Promise<number> {
  const result = await autocannon({ url, headers, connections: 10, pipelining: 10, duration: 2 });
  return result['2xx'] / result.duration;
}

async function compareWithEmptyRoute(stack: ServiceStack, { url, headers }: ApiSite): Promise<Row> {
  const server = spawn(process.execPath, ['--input-type=commonjs', '-e', EMPTY_SERVER], { cwd: ROOT });
  stack.defer(() => server.kill());
  const [address] = (await once(server.stdout, 'data', { signal: AbortSignal.timeout(30_000) })) as [Buffer];
  const [empty, status]: [number[], number[]] = [[], []];
  for (let round = 0; round < LOAD_ROUNDS; round++) {
    empty.push(await rateOf(address.toString().trim(), {}));
    status.push(await rateOf(`${url}/api/status`, headers));
  }
  const share = median(status) / median(empty);
  return {
    work: 'GET /api/status under load, against an empty Fastify route',
    result: `${whole(median(status))} against ${whole(median(empty))} requests/s (${whole(share * 100)}%)`,
    target: 'at least 50%',
    met: share >= 0.5,
  };
}

export async function benchApi(redisUrl: string): Promise<Row[]> {
  const stack = new ServiceStack();
  try {
    const sites = [];
    for (const size of SIZES) sites.push(await openSite(stack, redisUrl, size));
    const large = sites.at(-1) as ApiSite;
    const rows = [await timeCalls(sites, [['GET', '/api/status']], { gapMs: UNCACHED_GAP_MS })];
    for (const calls of CALLS) rows.push(await timeCalls(sites, calls));
    return [await compareWithEmptyRoute(stack, large), ...rows];
  } finally {
    await stack.stop();
  }
}
