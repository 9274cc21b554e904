import { inject } from 'vitest';
import { imitate, type Imitation } from './bd-imitation.ts';
import { initBdLedger, type BdLedger } from './bd-ledger.ts';

export type { BdLedger } from './bd-ledger.ts';
export type { SeedBead } from './bd-seed.ts';

const site = inject('bdSite');

/** Guard with `describe.skipIf(!hasBd)`. The global setup says why when it is false. */
export const hasBd = site !== null;

/** The imitations of later versions are built on 0.62. */
export const canImitate = site?.version === '0.62.0';

/** A new, empty ledger in `dir/.beads`. `dir` becomes a git repository, as bd expects. */
export function createBdLedger(dir: string, imitation?: Imitation): BdLedger {
  if (!site) throw new Error('There is no bd here: guard this test with hasBd.');
  const ledger = initBdLedger(site, dir);
  return imitation ? imitate(ledger, imitation) : ledger;
}
