// `npm run bench [-- PART...]` measures Rouse beside its baselines, and prints a Markdown table for each part.
import { realpathSync } from 'node:fs';
import { cpus } from 'node:os';
import { dirname } from 'node:path';
import { Argument, Command } from 'commander';
import { z } from 'zod';
import { startBdFixture } from '../tests/support/bd-fixture.ts';
import { startRedis } from '../tests/support/redis-server.ts';
import { benchApi } from './api.ts';
import { commands } from './commands.ts';
import { chains, growth, parallel, replicas, throughput } from './drains.ts';
import { history } from './history.ts';
import { landing } from './landing.ts';
import type { Row } from './measure.ts';
import { memory } from './memory.ts';
import { pages } from './pages.ts';
import { search, stalls } from './reads.ts';
import { checked, peer } from './real-path.ts';
import { sandbox } from './sandbox.ts';
import { shapes } from './shapes.ts';
import type { Site } from './site.ts';
import { slowBd } from './slow-bd.ts';
import { unattended } from './unattended.ts';
import { idle, recovery, wake } from './waking.ts';
import { workspaces } from './workspaces.ts';

async function* api({ redisUrl }: Site): AsyncGenerator<Row> {
  yield* await benchApi(redisUrl);
}

const PARTS = {
  peer,
  checked,
  throughput,
  parallel,
  chains,
  replicas,
  growth,
  wake,
  idle,
  recovery,
  memory,
  history,
  shapes,
  slowBd,
  workspaces,
  landing,
  sandbox,
  unattended,
  commands,
  api,
  pages,
  search,
  stalls,
};

const command = new Command('npm run bench --')
  .addArgument(new Argument('[part...]', 'default: all').choices(Object.keys(PARTS)))
  .option(
    '--against <rouse.cjs>',
    "another build's dist/rouse.cjs, on which `checked` and `landing` run the same work",
  )
  .option(
    '--rounds <count>',
    'how often `peer` and `checked` run each plan',
    (text) => z.coerce.number().int().min(1).parse(text),
    3,
  )
  .parse();
const { args } = command;
const { against, rounds } = command.opts<{ against?: string; rounds: number }>();
const otherDist = against && dirname(realpathSync(against));
// A confined role pauses beside a Redis that has no password.
const [redis, bd] = await Promise.all([startRedis('benchmark'), startBdFixture()]);
try {
  const store = bd.site.server?.standIn ? 'MariaDB in place of Dolt' : 'Dolt';
  console.log(
    `${cpus().length} × ${cpus()[0]?.model ?? ''}, Node ${process.versions.node}, bd ${bd.site.version} on ${store}`,
  );
  for (const [name, part] of Object.entries(PARTS)) {
    if (args.length > 0 && !args.includes(name)) continue;
    console.log(`\n### ${name}\n\n| Work | Result | Target |\n| --- | --- | --- |`);
    for await (const { work, result, target, met } of part({ redisUrl: redis.url, bd, otherDist, rounds }))
      console.log(`| ${work} | ${result} | ${target ? `${target}: ${met ? 'met' : '**missed**'}` : ''} |`);
  }
} finally {
  await Promise.all([redis.stop(), bd.stop()]);
}
