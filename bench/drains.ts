// How fast a full ledger is worked off.
import type { SeedBead } from '../tests/support/bd-seed.ts';
import {
  bareBullmq,
  bareWrites,
  chainLoop,
  handBatched,
  parallelPipeline,
  serialPipeline,
} from './baselines.ts';
import { figure, rate, type Row } from './measure.ts';
import {
  beads,
  chain,
  commandMap,
  history,
  inProject,
  MODES,
  SIM,
  timeDrain,
  type AgentMap,
  type Kind,
  type Mode,
  type Site,
} from './site.ts';

const seconds = (ms: number): string => `${figure(ms / 1000)} s`;

function drain(
  site: Site,
  mode: Mode,
  kind: Kind,
  map: AgentMap,
  seeds: SeedBead[],
): ReturnType<typeof timeDrain> {
  return inProject(site, kind, map, seeds, (project) => timeDrain(project, mode, seeds.length));
}

export async function* throughput(site: Site): AsyncGenerator<Row> {
  const serial = await serialPipeline(site, 1000);
  yield { work: 'Baseline: serial shell pipeline, 1,000 beads, bd', result: rate(1000, serial) };
  yield {
    work: 'Baseline: hand-made batches of 64, 1,000 beads, bd',
    result: rate(1000, await handBatched(site, 1000)),
  };
  const floor = await bareWrites(site, 1000);
  yield {
    work: 'Baseline: stamped claims and closes alone, 1,000 beads, bd',
    result: `${rate(1000, floor)}: ${figure(serial / floor)}× serial`,
  };
  yield {
    work: 'Baseline: bare BullMQ, 20,000 empty jobs',
    result: rate(20_000, await bareBullmq(site, 20_000)).replace('beads', 'jobs'),
  };
  for (const mode of MODES) {
    const { ms, bdCalls } = await drain(site, mode, 'bd', SIM, beads(1000));
    yield {
      work: `1,000 beads, sim, bd, 128 slots; ${mode}`,
      result: `${rate(1000, ms)}: ${figure(serial / ms)}× serial, ${figure(bdCalls / 1000)} calls a bead`,
      target: '4×, 0.1 calls',
      met: serial / ms >= 4 && bdCalls <= 100,
    };
    const old = (await drain(site, mode, 'bd', SIM, [...history(10_000), ...beads(1000)])).ms;
    yield {
      work: `The same beside 10,000 closed beads; ${mode}`,
      result: `${figure(old / ms)}× the time`,
      target: '1.5× at most',
      met: old / ms <= 1.5,
    };
    const embedded = (await drain(site, mode, 'embedded', SIM, beads(20_000))).ms;
    const gain = (serial * 20) / embedded;
    yield {
      work: `20,000 beads, sim, embedded; ${mode}`,
      result: `${rate(20_000, embedded)}: ${figure(gain)}× serial`,
      target: '100×',
      met: gain >= 100,
    };
  }
}

export async function* parallel(site: Site): AsyncGenerator<Row> {
  const xargs = await parallelPipeline(site, 200, 50);
  yield { work: 'Baseline: `xargs -P50` with `flock`, 200 beads of 1 s, bd', result: seconds(xargs) };
  for (const mode of MODES) {
    const { ms } = await drain(site, mode, 'bd', commandMap(['sleep', '1'], 50), beads(200));
    yield {
      work: `200 beads of 1 s, 50 slots, bd; ${mode}`,
      result: `${seconds(ms)}: ${figure(xargs / ms)}× xargs`,
      target: '2.5×',
      met: xargs / ms >= 2.5,
    };
  }
}

export async function* chains(site: Site): AsyncGenerator<Row> {
  const loop = await chainLoop(site, 500);
  yield { work: 'Baseline: shell loop over a chain of 500, bd', result: seconds(loop) };
  for (const mode of MODES) {
    const { ms } = await drain(site, mode, 'embedded', SIM, chain(500));
    yield {
      work: `A chain of 500, embedded; ${mode}`,
      result: `${seconds(ms)}: ${figure(loop / ms)}× the loop`,
      target: '10×',
      met: loop / ms >= 10,
    };
  }
}

export async function* replicas(site: Site): AsyncGenerator<Row> {
  const rounds = 30;
  for (const count of [1, 2, 4, 8]) {
    const seeds = beads(count * 8 * rounds);
    const { ms } = await inProject(site, 'embedded', commandMap(['sleep', '1'], 8), seeds, (project) =>
      timeDrain(project, 'separate services', seeds.length, count),
    );
    const busy = (rounds * 1000) / ms;
    yield {
      work: `1 s agents on ${count} × 8 slots, embedded; separate services`,
      result: `${figure(busy * 100)}% busy`,
      target: '90%',
      met: busy >= 0.9,
    };
  }
}

export async function* growth(site: Site): AsyncGenerator<Row> {
  for (const mode of MODES) {
    const cost = async (count: number): Promise<number> =>
      (await drain(site, mode, 'embedded', SIM, beads(count))).ms / count;
    const [small, large] = [await cost(10_000), await cost(100_000)];
    yield {
      work: `100,000 beads against 10,000, embedded; ${mode}`,
      result: `${figure(large / small)}× the cost a bead (${figure(large)} ms)`,
      target: '1.3× at most',
      met: large / small <= 1.3,
    };
  }
}
