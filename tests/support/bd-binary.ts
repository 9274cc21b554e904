import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { findProgram } from './programs.ts';

const DEFAULT_VERSION = '0.62.0';

/** Something that bd needs is not installed, as opposed to installed and broken. */
export class BdUnavailable extends Error {}

export interface BdBinary {
  bin: string;
  version: string;
}

function fromCondaForge(version: string): string {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'rouse');
  const prefix = join(cache, `bd-${version}`);
  const bin = join(prefix, 'bin', 'bd');
  if (existsSync(bin)) return bin;

  const micromamba = findProgram('micromamba');
  if (!micromamba) throw new BdUnavailable(`Put bd on PATH, or install micromamba to get bd ${version}.`);
  console.warn(`Installing bd ${version} from conda-forge into ${prefix}`);
  mkdirSync(cache, { recursive: true });
  // Installed aside and renamed, so that another run never finds half of it.
  const staging = mkdtempSync(`${prefix}-`);
  try {
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    const target = ['--prefix', join(staging, 'env'), `beads=${version}`];
    execFileSync(micromamba, ['create', '--yes', '--quiet', ...channel, ...target], { stdio: 'pipe' });
    renameSync(join(staging, 'env'), prefix);
  } catch (error) {
    if (!existsSync(bin)) throw new BdUnavailable(`Could not install bd ${version}: ${error}`);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  return bin;
}

/** The version that BD_VERSION names, or else the bd on PATH, or else conda-forge's. */
export function findBd(): BdBinary {
  const wanted = process.env.BD_VERSION;
  const bin = wanted ? fromCondaForge(wanted) : (findProgram('bd') ?? fromCondaForge(DEFAULT_VERSION));
  const { version } = JSON.parse(execFileSync(bin, ['version', '--json'], { encoding: 'utf8' }));
  return { bin, version };
}

export function isAtLeast({ version }: BdBinary, minimum: string): boolean {
  return version.localeCompare(minimum, 'en', { numeric: true }) >= 0;
}
