// After 50,000 runs: the memory of every command and every GET route, and what pruning gives back.
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import type { Run } from '../shared/domain/run.ts';
import type { Status } from '../shared/reports/schemas.ts';
import { sleep } from '../shared/support/time.ts';
import { clientOf } from '../tests/api/client.ts';
import { openFolder, ROOT, type Project, type RunOptions } from '../tests/support/folder.ts';
import { addPastRuns } from '../tests/support/past-runs.ts';
import { until } from '../tests/support/wait.ts';
import { callsOn, queriesOn, toolCallsOn, type Call } from './history-commands.ts';
import { figure, memoryMb, timed, type Row } from './measure.ts';
import { beads, commandMap, startFleet, type Site } from './site.ts';

const RUNS = 50_000;
const MOST_MB = 250;
const RUN_APART = ['up', 'open', 'stop', 'serve', 'mcp', 'demo', 'prune'];
/** Routes that the OpenAPI document leaves out. */
const UNLISTED_ROUTES = ['/', '/jobs', '/docs', '/metrics', '/healthz', '/readyz', '/api/events'];

/** Most runs print 20 kB, a tenth 100 kB, and one in a thousand 5 MB. */
const bytesOf = (index: number): number => (index % 1000 === 0 ? 5e6 : index % 10 === 0 ? 1e5 : 2e4);

const sizeOf = (dir: string): number =>
  readdirSync(dir).reduce(
    (sum, name) => sum + (statSync(join(dir, name), { throwIfNoEntry: false })?.size ?? 0),
    0,
  );

function memoryRow(work: string, mb: number, more = ''): Row {
  return { work, result: `${figure(mb)} MB${more}`, target: `${MOST_MB} MB`, met: mb < MOST_MB };
}

/** Makes a command write down its peak as it exits. */
function peakTaker(project: Project): { env: RunOptions['env']; mb(): number } {
  const file = join(project.base, 'status');
  const onExit = `process.on('exit', () => fs.writeFileSync(${JSON.stringify(file)}, fs.readFileSync('/proc/self/status')))`;
  return {
    env: { NODE_OPTIONS: `--require ${project.write('../peak.cjs', `const fs = require('fs'); ${onExit}`)}` },
    mb() {
      const kb = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(file, 'utf8'))?.[1]);
      rmSync(file);
      return kb / 1024;
    },
  };
}

async function measure(project: Project, { args, input, isRefused }: Call): Promise<Row> {
  const peak = peakTaker(project);
  let fault = '';
  const ms = await timed(async () => {
    const { status, stdout, stderr } = await project.run(args, { input, env: peak.env });
    if (status !== Number(isRefused ?? 0))
      fault = `; exited ${status}: ${(stderr || stdout).slice(0, 200).trim()}`;
  });
  const row = memoryRow(
    `rouse ${args.join(' ').replaceAll(project.base, '.')}`,
    peak.mb(),
    `, ${figure(ms / 1000)} s${fault}`,
  );
  return { ...row, met: row.met && !fault };
}

async function requireAllCommands(project: Project, calls: Call[]): Promise<void> {
  const called = [...RUN_APART, ...calls.map(({ args }) => args[0])];
  const listed = [...(await project.ok(['--help'])).matchAll(/^ {2}([a-z][\w-]*)/gm)].map(([, name]) => name);
  const missing = listed.filter((name) => !called.includes(name));
  if (missing.length > 0) throw new Error(`bench/history-commands.ts lacks ${missing.join(', ')}.`);
}

async function mcp({ dir, env }: Project, beadId: string): Promise<Row> {
  const client = new Client({ name: 'bench', version: '1' });
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [join(ROOT, 'dist/rouse.cjs'), 'mcp'],
    cwd: dir,
    env: env as Record<string, string>,
  });
  await client.connect(transport);
  try {
    const calls = toolCallsOn(beadId);
    for (const [name, input] of calls) {
      const { isError, content } = await client.callTool({ name, arguments: input });
      if (isError) throw new Error(`The tool ${name} failed: ${JSON.stringify(content)}`);
    }
    return memoryRow(`rouse mcp, after ${calls.length} calls`, memoryMb(transport.pid ?? 0, 'VmHWM'));
  } finally {
    await client.close();
  }
}

/** Asks for every GET route, with its largest page where it has pages, and gives the peak of the process that answers. */
async function routes(project: Project, beadId: string, pid: number, server: string): Promise<Row> {
  const api = await clientOf(project);
  await api.ready();
  const { items } = (await api.get(`/api/runs?beadId=${beadId}`)) as { items: [Run] };
  const [run] = items;
  const { artifacts } = (await api.get(`/api/runs/${run.id}/evidence`)) as Pick<Run, 'artifacts'>;
  const [largest] = artifacts.toSorted((a, b) => b.sizeBytes - a.sizeBytes);
  type Described = { get?: { parameters?: { name: string; schema: { maximum?: number } }[] } };
  const { paths: described } = (await api.get('/docs/json')) as { paths: Record<string, Described> };
  const paths = Object.entries(described).flatMap(([pattern, { get }]) => {
    const path = pattern
      .replace('{id}', pattern.startsWith('/api/runs') ? run.id : beadId)
      .replace('{role}', 'dev')
      .replace('{sha256}', largest?.sha256 ?? '');
    const most = get?.parameters?.find(({ name }) => name === 'limit')?.schema.maximum;
    return get ? [path, ...(most ? [`${path}?limit=${most}`] : [])] : [];
  });
  const all = [...new Set([...paths, ...queriesOn(beadId), ...UNLISTED_ROUTES])];
  const refusals: string[] = [];
  const failures: string[] = [];
  let slowest = { path: '', ms: 0 };
  for (const path of all) {
    const ms = await timed(async () => {
      const response = await fetch(api.url + path, { headers: api.headers });
      if (!response.ok) (response.status >= 500 ? failures : refusals).push(`${path} ${response.status}`);
      // A stream of events never ends.
      await (response.headers.get('content-type')?.includes('event-stream')
        ? response.body?.cancel()
        : response.arrayBuffer());
    });
    if (ms > slowest.ms) slowest = { path, ms };
  }
  if (failures.length > 0) throw new Error(`${server} failed to answer: ${failures.join(', ')}`);
  const notes = `; slowest ${slowest.path}, ${figure(slowest.ms)} ms; refused: ${refusals.join(', ') || 'none'}`;
  return memoryRow(`${server}, after ${all.length} GET requests`, memoryMb(pid, 'VmHWM'), notes);
}

/** Beside a fleet, which is given a bead at a time. */
async function* prune(project: Project, took: number): AsyncGenerator<Row> {
  const api = await clientOf(project);
  const before = sizeOf(project.stateDir);
  const watch = { isPruning: true, longestMs: 0, longestLog: 0 };
  const working = (async (): Promise<void> => {
    while (watch.isPruning) {
      watch.longestMs = Math.max(
        watch.longestMs,
        await timed(() => api.add({ title: 'Meanwhile', labels: ['dev'] })),
      );
      watch.longestLog = Math.max(watch.longestLog, statSync(join(project.stateDir, 'state.db-wal')).size);
      await until(
        async () => ((await api.get('/api/status')) as Status).counts.ready < 10,
        'the fleet to work',
      );
      await sleep(200);
    }
  })();
  const row = await measure(project, { args: ['prune', '--older-than', '0', '--work'] });
  watch.isPruning = false;
  await working;
  yield row;
  yield {
    work: 'Meanwhile: the slowest write to the fleet, and the longest log',
    result: `${figure(watch.longestMs)} ms, ${figure(watch.longestLog / 1e6)} MB`,
  };
  const after = sizeOf(project.stateDir);
  const freed = before - after;
  yield {
    work: `Given back, of the ${figure(took / 1e6)} MB of the runs' output and prompts`,
    result: `${figure((100 * freed) / took)}%: ${figure(before / 1e6)} MB before, ${figure(after / 1e6)} MB after`,
    target: '95%',
    met: freed >= 0.95 * took,
  };
  yield await measure(project, { args: ['verify'] });
}

async function* measureAll(project: Project): AsyncGenerator<Row> {
  await requireAllCommands(project, callsOn({ closed: [], open: [], ready: [], dir: '' }));
  const description = 'What is wanted, why, and how to tell that it works. '.repeat(8);
  const closed = await project.seed(beads(RUNS, () => ({ description })));
  const took = await addPastRuns(project, closed, bytesOf);
  const open = await project.seed([1, 2].map((n) => ({ id: `rs-open${n}`, labels: ['human'] })));
  const ready = await project.seed([1, 2].map((n) => ({ id: `rs-ready${n}`, labels: ['dev'] })));
  const calls = callsOn({ closed, open, ready, dir: project.base });
  const [largest = ''] = closed;
  yield await mcp(project, largest);
  for (const call of calls) yield await measure(project, call);
  rmSync(join(project.base, 'backup'), { recursive: true });

  const services = await startFleet(project, 'separate services', { api: true });
  const pids = [...services.processes].map(
    ([name, { child }]) => [name.replace(/ \d+$/, ''), child.pid ?? 0] as const,
  );
  for (const [name, pid] of pids)
    yield name === 'api'
      ? await routes(project, largest, pid, 'rouse serve api')
      : memoryRow(`rouse serve ${name}`, memoryMb(pid, 'VmHWM'));
  await services.stop();
  services.store.db.close();

  const up = project.start(['up']);
  await until(() => up.stdout.includes('Dashboard'), 'the fleet', 300_000);
  yield await routes(project, largest, up.child.pid ?? 0, 'rouse up');
  yield await measure(project, { args: ['open'] });
  yield* prune(project, took);
  yield await measure(project, { args: ['stop'] });
}

export async function* history(site: Site): AsyncGenerator<Row> {
  const project = openFolder({ redisUrl: site.redisUrl, map: commandMap(['true'], 4) });
  try {
    yield* measureAll(project);
  } finally {
    await project.dispose();
  }
}
