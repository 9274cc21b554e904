// `npm run chaos`, which runs this in a mount namespace of its own so that it can fill a disk.
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { groupBy } from '../../shared/support/lists.ts';
import { startBdFixture } from '../support/bd-fixture.ts';
import { ROOT } from '../support/folder.ts';
import { runChaos } from './harness.ts';
import { SAFEGUARDS } from './mutants.ts';

const SIZES = { embedded: { beads: 10_000, faults: 200 }, bd: { beads: 1000, faults: 50 } };

const flags = new Command('npm run chaos --')
  .addOption(new Option('--ledger <kind>', 'only this ledger').choices(Object.keys(SIZES)))
  .option('--seed <number>', 'fixes the graph and the faults, but not their races', Number, 1)
  .option('--beads <count>', 'default: 10000 embedded, 1000 on bd', Number)
  .option('--faults <count>', 'default: 200 embedded, 50 on bd', Number)
  .addOption(
    new Option('--without <safeguard>', 'take one out, to see the checker fail').choices(
      Object.keys(SAFEGUARDS),
    ),
  )
  .parse()
  .opts();

for (const [kind, size] of Object.entries(SIZES).filter(([name]) => name === (flags.ledger ?? name))) {
  const fixture = kind === 'bd' ? await startBdFixture() : undefined;
  const keepIn = join(ROOT, '.cache', `failed-chaos-${kind}-${Date.now()}`);
  const options = { ...size, seed: 1, ...flags, workers: 3, fillDisk: true, keepIn, say: console.error };
  const { violations, ...figures } = await runChaos({
    ...options,
    createLedger: fixture?.createLedger,
  }).finally(() => fixture?.stop());
  const broken = [...groupBy(violations, (text) => text.split(':')[0]).values()].map(
    (same) => `${same[0]} (${same.length} such)`,
  );
  console.log(
    JSON.stringify(
      { ledger: kind, ok: broken.length === 0, seed: options.seed, beads: options.beads, ...figures, broken },
      undefined,
      2,
    ),
  );
  if (broken.length > 0) console.error(`The logs are in ${keepIn}`);
  if (broken.length > 0) process.exitCode = 1;
}
