// `npm run chaos`, which runs this in a mount namespace of its own so that it can fill a disk.
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { startBdFixture } from '../support/bd-fixture.ts';
import { ROOT } from '../support/folder.ts';
import { runChaos } from './harness.ts';
import { SAFEGUARDS, type Mutant, type Safeguard } from './mutants.ts';
import { LAYOUTS } from './repository.ts';

const SIZES = { embedded: { beads: 2000, faults: 500 }, bd: { beads: 200, faults: 62 } };

const {
  seed: seeds,
  without: mutants,
  ...flags
} = new Command('npm run chaos --')
  .addOption(new Option('--ledger <kind>', 'only this ledger').choices(Object.keys(SIZES)))
  .option('--seed <numbers...>', 'a run for each; it fixes the graph and the faults, but not their races', [
    '1',
  ])
  .addOption(
    new Option('--layout <kind>', `the map's repo; default: local for an odd seed, and else url`).choices(
      LAYOUTS,
    ),
  )
  .option('--beads <count>', 'default: 2000 embedded, 200 on bd', Number)
  .option('--faults <count>', 'default: 500 embedded, 62 on bd', Number)
  .option(
    '--only <pattern>',
    "only the faults, and the person's acts, whose names match",
    (text) => new RegExp(text),
  )
  .addOption(
    new Option(
      '--without [safeguards...]',
      'take each out in turn, and expect the checker to notice; default: all',
    ).choices(Object.keys(SAFEGUARDS)),
  )
  .parse()
  .opts();

/** Prints the report, and returns the promises that were broken. */
async function runOnce(ledger: string, defaults: typeof SIZES.bd, seed: number, without?: Safeguard) {
  const fixture = ledger === 'bd' ? await startBdFixture() : undefined;
  const keepIn = join(ROOT, '.cache', `failed-chaos-${ledger}-${Date.now()}`);
  const run = { ...defaults, seed, without, layout: LAYOUTS[seed % 2 === 1 ? 0 : 1], ...flags };
  const { violations, ...figures } = await runChaos({
    ...run,
    workers: 2,
    fillDisk: true,
    keepIn,
    say: console.error,
    createLedger: fixture?.createLedger,
  }).finally(() => fixture?.stop());
  const byPromise = Map.groupBy(violations, (text) => text.split(':')[0]);
  const broken = [...byPromise.values()].map(
    (same) => `${same.slice(0, 3).join('; ')} (${same.length} such)`,
  );
  const report = { ledger, without, ok: broken.length === 0, seed, layout: run.layout, beads: run.beads };
  console.log(JSON.stringify({ ...report, ...figures, broken }, undefined, 2));
  if (broken.length > 0) console.error(`The logs are in ${keepIn}`);
  return new Set(byPromise.keys());
}

for (const seed of seeds.map(Number)) {
  for (const name of (mutants === true ? Object.keys(SAFEGUARDS) : (mutants ?? [])) as Safeguard[]) {
    const { ledger = 'embedded', run, breaks }: Mutant = SAFEGUARDS[name];
    const isCaught = (await runOnce(flags.ledger ?? ledger, run, seed, name)).has(breaks);
    console.log(`Without '${name}', the checker ${isCaught ? 'found' : 'MISSED'}: ${breaks}`);
    if (!isCaught) process.exitCode = 1;
  }
  if (mutants) continue;
  for (const [ledger, size] of Object.entries(SIZES).filter(([name]) => name === (flags.ledger ?? name)))
    if ((await runOnce(ledger, size, seed)).size > 0) process.exitCode = 1;
}
