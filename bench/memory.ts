import { Redis } from 'ioredis';
import { sleep } from '../shared/support/time.ts';
import { figure, memoryMb, type Row } from './measure.ts';
import { beads, commandMap, inProject, SIM, startFleet, type Site } from './site.ts';

const COUNT = 100_000;

async function redisMb({ redisUrl }: Site): Promise<number> {
  const redis = new Redis(redisUrl);
  const info = await redis.info('memory').finally(() => redis.disconnect());
  return Number(/used_memory:(\d+)/.exec(info)?.[1]) / 2 ** 20;
}

export async function* memory(site: Site): AsyncGenerator<Row> {
  yield* await inProject(site, 'embedded', SIM, beads(COUNT), async (project) => {
    const idle = await redisMb(site);
    const fleet = await startFleet(project, 'separate services', { api: true });
    const sizes = (field: 'VmRSS' | 'VmHWM'): number[] =>
      [...fleet.processes.values()].map(({ child }) => memoryMb(child.pid ?? 0, field));
    await fleet.done(COUNT / 2);
    const halfway = sizes('VmRSS');
    await fleet.done(COUNT);
    const [end, peak] = [sizes('VmRSS'), sizes('VmHWM')];
    await sleep(5000);
    const services = [...fleet.processes.keys()].map((name, index): Row => {
      const [most = NaN, middle = NaN, last = NaN] = [peak, halfway, end].map((values) => values[index]);
      const result = `peak ${figure(most)} MB; ${figure(middle)} halfway, ${figure(last)} at the end`;
      return {
        work: `Memory of the ${name.replace(/ \d+$/, '')} over 100,000 beads`,
        result,
        target: '250 MB',
        met: most <= 250,
      };
    });
    return [
      ...services,
      {
        work: 'Redis, idle before and after them',
        result: `${figure(idle)} and ${figure(await redisMb(site))} MB`,
      },
    ];
  });

  const peaks: number[] = [];
  for (const bytes of [1e6, 1e9]) {
    await inProject(
      site,
      'embedded',
      commandMap(['sh', '-c', `yes | head -c ${bytes}`], 1),
      beads(1),
      async (project) => {
        const fleet = await startFleet(project, 'separate services');
        await fleet.done(1);
        peaks.push(memoryMb(fleet.processes.get('worker 0')?.child.pid ?? 0, 'VmHWM'));
      },
    );
  }
  yield {
    work: 'Peak of a worker whose agent prints 1 MB, and 1 GB',
    result: `${peaks.map(figure).join(' and ')} MB`,
  };
}
