// What Rouse is measured against. Each returns milliseconds.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { chunks } from '../shared/support/lists.ts';
import type { SeedBead } from '../tests/support/bd-seed.ts';
import type { Project } from '../tests/support/folder.ts';
import { median, sample, timed } from './measure.ts';
import { beads, chain, inProject, SIM, type Site } from './site.ts';

const READY = `bd ready --json --limit 0 | sed -n 's/^    "id": "\\(.*\\)",$/\\1/p'`;
const claim = (id: string): string => `bd update ${id} --claim >/dev/null`;
const close = (id: string): string => `bd close ${id} --reason Done >/dev/null`;

const shell = (project: Project, script: string): Promise<unknown> =>
  promisify(execFile)('sh', ['-ec', script], { cwd: project.dir, env: project.env, maxBuffer: Infinity });

function timeScript(site: Site, seeds: SeedBead[], script: string): Promise<number> {
  return inProject(site, 'bd', SIM, seeds, async (project) => {
    const ms = await timed(() => shell(project, script));
    if (project.ledger?.json('list').length !== 0) throw new Error(`A baseline left beads open: ${script}`);
    return ms;
  });
}

export function serialPipeline(site: Site, count: number): Promise<number> {
  return timeScript(site, beads(count), `for id in $(${READY}); do ${claim('$id')}; ${close('$id')}; done`);
}

export function parallelPipeline(site: Site, count: number, slots: number): Promise<number> {
  const each = `flock lock ${claim('$0')} && sleep 1 && flock lock ${close('$0')}`;
  return timeScript(site, beads(count), `${READY} | xargs -n1 -P${slots} sh -c '${each}'`);
}

export function handBatched(site: Site, count: number): Promise<number> {
  const seeds = beads(count);
  const batches = [...chunks(seeds, 64)].map((some) => some.map(({ id }) => id).join(' '));
  return timeScript(site, seeds, batches.map((ids) => `${claim(ids)}; ${close(ids)}`).join('\n'));
}

/** The writes that Rouse makes with 128 slots, and nothing else: no read, no evidence and no start-up. */
export function bareWrites(site: Site, count: number): Promise<number> {
  const seeds = beads(count);
  const ids = seeds.map(({ id }) => id);
  const claims = [...chunks(ids, 128)].map((some) => claim(`${some.join(' ')} --set-metadata=stamp=1`));
  const closes = [...chunks(ids, 256)].map((some) => close(`${some.join(' ')} --force`));
  return timeScript(site, seeds, [...claims, ...closes].join('\n'));
}

export function chainLoop(site: Site, count: number): Promise<number> {
  return timeScript(
    site,
    chain(count),
    `while id=$(${READY}) && [ -n "$id" ]; do ${claim('$id')}; ${close('$id')}; done`,
  );
}

export function oneBdCall(site: Site): Promise<number> {
  return inProject(site, 'bd', SIM, beads(10), async ({ ledger }) =>
    median(await sample(21, () => timed(() => ledger?.bd('ready', '--json')))),
  );
}

export async function bareBullmq({ redisUrl }: Site, count: number): Promise<number> {
  const connection = new Redis(redisUrl, { maxRetriesPerRequest: null });
  const queue = new Queue('bare', { connection, defaultJobOptions: { removeOnComplete: true } });
  const worker = new Worker('bare', async () => undefined, { connection, concurrency: 128 });
  let left = count;
  const finished = new Promise<void>((resolve) => worker.on('completed', () => void (--left || resolve())));
  const ms = await timed(async () => {
    for (const some of chunks(beads(count), 500))
      await queue.addBulk(some.map(({ id }) => ({ name: 'WAKE', data: { id } })));
    await finished;
  });
  await Promise.all([worker.close(), queue.close()]);
  connection.disconnect();
  return ms;
}
