// Projects and fleets for the benchmarks, made of the real commands.
import { openServedStore, type Store } from '../shared/store/store.ts';
import { sleep } from '../shared/support/time.ts';
import type { BdFixture } from '../tests/support/bd-fixture.ts';
import type { SeedBead } from '../tests/support/bd-seed.ts';
import { openFolder, type Project, type Started } from '../tests/support/folder.ts';
import { until } from '../tests/support/wait.ts';
import { timed } from './measure.ts';

export type Kind = 'bd' | 'embedded';
export type AgentMap = Record<string, object>;

export const MODES = ['one command', 'separate services'] as const;
export type Mode = (typeof MODES)[number];

export interface Site {
  redisUrl: string;
  bd: BdFixture;
  /** The `dist` folder of another build, for the parts that compare with one. */
  otherDist?: string;
  /** How often a whole plan is run, for its median. */
  rounds: number;
}

export const SIM: AgentMap = { dev: { runner: 'sim', concurrency: 128 } };

export function commandMap(command: string[], concurrency: number): AgentMap {
  return { dev: { runner: 'command', command, closeOnSuccess: true, concurrency } };
}

export function beads(count: number, fields: (index: number) => SeedBead = () => ({})): SeedBead[] {
  return Array.from({ length: count }, (_, index) => ({
    id: `beads-n${index}x`,
    labels: ['dev'],
    ...fields(index),
  }));
}

export const chain = (count: number): SeedBead[] =>
  beads(count, (n) => ({ dependsOn: n > 0 ? [`beads-n${n - 1}x`] : [] }));

export const history = (count: number): SeedBead[] =>
  beads(count, (n) => ({
    id: `beads-old${n}x`,
    status: 'closed',
    closed_at: '2026-01-01T00:00:00Z',
    close_reason: 'Done',
  }));

export async function inProject<T>(
  site: Site,
  kind: Kind,
  map: AgentMap,
  seeds: SeedBead[],
  use: (project: Project) => Promise<T>,
): Promise<T> {
  const createLedger = kind === 'bd' ? (dir: string) => site.bd.createLedger(dir) : undefined;
  const project = openFolder({ createLedger, redisUrl: site.redisUrl, map });
  try {
    if (seeds.length > 0) await project.seed(seeds);
    return await use(project);
  } finally {
    await project.dispose();
  }
}

export interface Fleet {
  processes: Map<string, Started>;
  store: Store;
  /** Resolves when the ledger has so many closed beads. */
  done(count: number): Promise<void>;
  stop(): Promise<void>;
}

/** Starts `rouse up` or the services, and waits until the ledger has been read. */
export async function startFleet(
  project: Project,
  mode: Mode,
  { replicas = 1, api = false } = {},
): Promise<Fleet> {
  const workers = Array.from({ length: replicas }, () => ['worker', '--role', 'dev']);
  const services = [...workers, ['watcher'], ['ledger'], ...(api ? [['api']] : [])];
  const serve = async (args: string[], index: number): Promise<[string, Started]> => [
    `${args[0] ?? ''} ${index}`,
    await project.serve(args),
  ];
  const processes = new Map(
    mode === 'one command' ? [['up', project.start(['up'])]] : await Promise.all(services.map(serve)),
  );
  const store = await until(() => openServedStore(project.stateDir), 'the records');
  const staffed = (): boolean =>
    store.workers.alive().filter(({ role }) => role === 'dev').length >= replicas;
  await until(() => staffed() && store.health.get()?.syncedAt, 'the fleet', 300_000);
  return {
    processes,
    store,
    async done(count) {
      for (const deadline = Date.now() + 600_000; store.view.count('done') < count; await sleep(10))
        if (Date.now() > deadline) throw new Error(`${count} beads were not done in ten minutes.`);
    },
    async stop() {
      for (const process of processes.values()) await process.stop();
    },
  };
}

/**
 * One command is timed from its start to its exit. Separate services are started paused, and timed
 * from the start of `rouse resume` until the last bead has closed.
 */
export async function timeDrain(
  project: Project,
  mode: Mode,
  total: number,
  replicas = 1,
): Promise<{ ms: number; bdCalls: number }> {
  let ms: number;
  if (mode === 'one command') ms = await timed(() => project.ok(['drain']));
  else {
    await project.ok(['pause']);
    const fleet = await startFleet(project, mode, { replicas });
    ms = await timed(() => Promise.all([project.ok(['resume']), fleet.done(total)]));
    await fleet.stop();
    fleet.store.db.close();
  }
  const store = openServedStore(project.stateDir);
  const [left, bdCalls = NaN] = [store?.view.ids('unclosed').length, store?.health.get()?.bdCalls];
  store?.db.close();
  if (left !== 0) throw new Error(`${left} of ${total} beads were left open.`);
  return { ms, bdCalls };
}
