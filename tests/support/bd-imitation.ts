// Free of vitest, so that benchmarks can use it too.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { BdLedger } from './bd-ledger.ts';
import { prepareDatabase } from './bd-server.ts';
import { quote } from './bd-wrapper.ts';

export interface Imitation {
  version: string;
  /** One call at a time, under a lock for which the others keep retrying. */
  embedded?: boolean;
  /** How much longer each call takes, and each id that it claims, updates, closes or shows. */
  callMs?: number;
  idMs?: number;
  /** It is killed once, between a claim and the rest of that update. */
  tearsClaims?: boolean;
  /** It reopens each bead that it has closed, as a hook or a wrapper might. */
  undoesCloses?: boolean;
  ignoresAllowStale?: boolean;
  /** The default of 1.0.1 to 1.0.4: it writes `issues.jsonl` after a change, and adds that to git's index. */
  exportsItself?: boolean;
}

/** The same ledger behind a `bd` that imitates a later version; see bd-imitation.mjs. `bd` and `seed` stay real. */
export function imitate(ledger: BdLedger, imitation: Imitation) {
  const home = mkdtempSync(join(ledger.dir, '.bd-imitation-'));
  const bin = join(home, 'bd');
  // For one `bd init`, since the real bd cannot start a server of its own here.
  const server = ledger.server && {
    port: ledger.server.port,
    database: `test_${randomBytes(8).toString('hex')}`,
  };
  if (ledger.server && server) prepareDatabase(ledger.server, server.database);
  const change = (changes: Partial<Imitation>) =>
    writeFileSync(
      join(home, 'setup.json'),
      JSON.stringify({ ...imitation, ...changes, real: ledger.bin, server }),
    );
  change({});
  writeFileSync(join(home, '.gitignore'), '*\n');
  const program = [process.execPath, join(import.meta.dirname, 'bd-imitation.mjs'), home]
    .map(quote)
    .join(' ');
  writeFileSync(bin, `#!/bin/sh\nexec ${program} "$@"\n`, { mode: 0o755 });

  const metadata = join(ledger.beadsDir, 'metadata.json');
  if (imitation.embedded)
    writeFileSync(metadata, readFileSync(metadata, 'utf8').replace('"server"', '"embedded"'));
  /** The real bd notes its own version whenever a test calls it. */
  const markMigrated = () => writeFileSync(join(ledger.beadsDir, '.local_version'), `${imitation.version}\n`);
  markMigrated();
  const env = { ...ledger.env, PATH: [home, ledger.env.PATH].join(delimiter) };
  const afterwards =
    <Args extends unknown[], Result>(call: (...args: Args) => Result) =>
    (...args: Args) => {
      const result = call(...args);
      markMigrated();
      return result;
    };
  return {
    ...ledger,
    bin,
    env,
    change,
    bd: afterwards(ledger.bd),
    json: afterwards(ledger.json) as BdLedger['json'],
    seed: afterwards(ledger.seed),
    /** Runs the imitation as a person would. */
    imitated: (...args: string[]) =>
      execFileSync(bin, args, { cwd: ledger.dir, env: { ...env, BD_ACTOR: 'person' }, encoding: 'utf8' }),
  };
}
