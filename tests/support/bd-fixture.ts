// Free of vitest, so that benchmarks and other scripts can use it too.
import { findBd, isAtLeast } from './bd-binary.ts';
import { initBdLedger, type BdLedger, type BdSite } from './bd-ledger.ts';
import { startBdServer } from './bd-server.ts';

export type { BdLedger, BdSite } from './bd-ledger.ts';

const FIRST_WITH_EMBEDDED_DOLT = '0.63.3';

export interface BdFixture {
  site: BdSite;
  createLedger(dir: string): BdLedger;
  stop(): Promise<void>;
}

/** Finds a real bd and starts the SQL server that it needs, if any. Throws Unavailable if it cannot. */
export async function startBdFixture(): Promise<BdFixture> {
  const binary = findBd();
  const server = isAtLeast(binary, FIRST_WITH_EMBEDDED_DOLT) ? undefined : await startBdServer();
  const site = { ...binary, server: server?.address };
  return { site, createLedger: (dir) => initBdLedger(site, dir), stop: async () => server?.stop() };
}
