import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import type { Bead } from '../../shared/domain/bead.ts';
import type { BdBinary } from './bd-binary.ts';
import { seedLedger, type SeedBead } from './bd-seed.ts';
import { prepareDatabase, type BdServerAddress } from './bd-server.ts';

/** Plain data, so that it can pass to another process. */
export interface BdSite extends BdBinary {
  server?: BdServerAddress;
}

export interface BdLedger extends BdSite {
  dir: string;
  beadsDir: string;
  /** Spread over an environment to point a child process at this ledger and its bd. */
  env: { BEADS_DIR: string; PATH: string };
  /** Runs plain bd as a person would, outside any lock or wrapper. Returns stdout; throws on failure. */
  bd(...args: string[]): string;
  json<T = Bead[]>(...args: string[]): T;
  /** Adds many beads at once, and returns their ids in order. */
  seed(beads: SeedBead[]): string[];
}

export function initBdLedger({ bin, version, server }: BdSite, directory: string): BdLedger {
  mkdirSync(directory, { recursive: true });
  const dir = realpathSync(directory);
  const beadsDir = join(dir, '.beads');
  const env = { BEADS_DIR: beadsDir, PATH: [dirname(bin), process.env.PATH].join(delimiter) };
  const run = (program: string, args: string[]) =>
    execFileSync(program, args, {
      cwd: dir,
      // Nothing is inherited: a developer's own bd and git settings could name a real ledger.
      env: { ...env, HOME: beadsDir, BD_ACTOR: 'person', BEADS_ACTOR: 'person', BD_DISABLE_METRICS: '1' },
      encoding: 'utf8',
      stdio: 'pipe',
      maxBuffer: Infinity,
      timeout: 120_000,
    });
  const bd = (...args: string[]) => run(bin, args);

  run('git', ['init', '--quiet']);
  run('git', ['config', 'beads.role', 'maintainer']);
  const init = ['init', '--quiet', '--stealth', '--skip-hooks', '--prefix=beads'];
  if (server) {
    const database = `test_${randomBytes(8).toString('hex')}`;
    prepareDatabase(server, database);
    init.push(`--database=${database}`, '--server-host=127.0.0.1', `--server-port=${server.port}`);
  }
  bd(...init);

  const ledger: BdLedger = {
    bin,
    version,
    server,
    dir,
    beadsDir,
    env,
    bd,
    json: (...args) => JSON.parse(bd('--json', ...args)),
    seed: (beads) => seedLedger(ledger, beads),
  };
  return ledger;
}
