// Where things are. Every command needs this first, so it loads nothing but Node's own modules.
import {
  accessSync,
  constants,
  existsSync,
  linkSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { RouseError } from '../support/errors.ts';
import { followRedirect, isLedger, isSqliteLedger, ledgerOfMainCheckout } from './beads-dir.ts';

/** The embedded ledger, in the state directory. */
export const EMBEDDED_FILE = 'ledger.db';

export interface Paths {
  stateDir: string;
  mapFile: string;
  /** Set when the ledger is the user's own bd. */
  beadsDir?: string;
  /** The file of secrets that `--keys` names. */
  keysFile?: string;
}

export interface PathFlags {
  keys?: string;
  stateDir?: string;
  map?: string;
}

/** A setting from the environment. Compose passes an unset one as an empty string. */
export function setting(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

function findUp(name: string, accept: (path: string) => boolean = existsSync): string | undefined {
  for (let dir = process.cwd(); ; dir = dirname(dir)) {
    if (accept(join(dir, name))) return join(dir, name);
    if (dir === dirname(dir)) return undefined;
  }
}

function findBeadsDir(stateDir: string): string | undefined {
  const choice = setting('ROUSE_LEDGER')?.toLowerCase();
  if (choice === 'embedded') return undefined;
  if (choice) throw new RouseError('invalid', `ROUSE_LEDGER can only be 'embedded', but is '${choice}'.`);
  const named = setting('BEADS_DIR');
  if (named && !statSync(named, { throwIfNoEntry: false })?.isDirectory()) {
    throw new RouseError(
      'invalid',
      `BEADS_DIR is ${named}, which is not a folder. Point it at a .beads folder, or unset it.`,
    );
  }
  if (named) return followRedirect(resolve(named));

  // An embedded ledger stays in use where the folder has no bd ledger of its own.
  const hasEmbedded = existsSync(join(stateDir, EMBEDDED_FILE));
  const nearest = findUp('.beads', isLedger);
  const git = nearest || !hasEmbedded ? findUp('.git') : undefined;
  const found = (git && ledgerOfMainCheckout(git, nearest)) ?? nearest;
  const dir = found && followRedirect(found);
  return dir && hasEmbedded && isSqliteLedger(dir) ? undefined : dir;
}

export function findStateDir(flags: PathFlags): string {
  return resolve(flags.stateDir ?? setting('ROUSE_STATE_DIR') ?? findUp('.rouse') ?? '.rouse');
}

export function findPaths(flags: PathFlags = {}): Paths {
  const mapFile =
    flags.map ?? setting('ROUSE_AGENT_MAP') ?? findUp('agents/agent-map.json') ?? 'agents/agent-map.json';
  const stateDir = findStateDir(flags);
  return {
    stateDir,
    mapFile: resolve(mapFile),
    beadsDir: findBeadsDir(stateDir),
    keysFile: flags.keys && resolve(flags.keys),
  };
}

/** True also where there is nothing yet. */
export function isWritable(path: string): boolean {
  // Asked first, since another process may make it at any moment.
  if (!existsSync(path)) return true;
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** Makes a folder that git does not see. */
export function makeHiddenDir(dir: string, mode = 0o700): void {
  const ignore = join(dir, '.gitignore');
  if (existsSync(ignore) || !isWritable(dir)) return;
  mkdirSync(dir, { recursive: true, mode });
  writeFileSync(ignore, '*\n');
}

/** The text of a file that is written once. Of processes that race, all get the winner's. */
export function keptValue(file: string, make: () => string, mode = 0o600): string {
  if (!existsSync(file)) {
    const draft = `${file}.${process.pid}.${performance.now()}`;
    writeFileSync(draft, `${make()}\n`, { mode, flush: true });
    try {
      linkSync(draft, file);
    } catch (error) {
      if (!existsSync(file)) throw error;
    } finally {
      rmSync(draft);
    }
  }
  return readFileSync(file, 'utf8').trim();
}

export function numberSetting(name: string, fallback: number): number {
  const value = Number(setting(name) ?? fallback);
  if (!(value >= 0))
    throw new RouseError('invalid', `${name} must be a number, but is '${setting(name) ?? ''}'.`);
  return value;
}
