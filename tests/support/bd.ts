import { inject } from 'vitest';
import { initBdLedger, type BdLedger } from './bd-ledger.ts';

export type { BdLedger } from './bd-ledger.ts';
export type { SeedBead } from './bd-seed.ts';

const site = inject('bdSite');

/** Guard with `describe.skipIf(!hasBd)`. The global setup says why when it is false. */
export const hasBd = site !== null;

/** A new, empty ledger in `dir/.beads`. `dir` becomes a git repository, as bd expects. */
export function createBdLedger(dir: string): BdLedger {
  if (!site) throw new Error('There is no bd here: guard this test with hasBd.');
  return initBdLedger(site, dir);
}
