import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { findProgram } from './programs.ts';

/** A program is not installed and cannot be, as opposed to installed and broken. */
export class Unavailable extends Error {}

/** The path of `program` from one version of a conda-forge package, which is installed once into the user's cache. */
export function fromCondaForge(program: string, version: string, packageName = program): string {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'rouse');
  const prefix = join(cache, `${program}-${version}`);
  const bin = join(prefix, 'bin', program);
  if (existsSync(bin)) return bin;

  const micromamba = findProgram('micromamba');
  if (!micromamba)
    throw new Unavailable(`Put ${program} on PATH, or install micromamba to get ${program} ${version}.`);
  console.warn(`Installing ${program} ${version} from conda-forge into ${prefix}`);
  mkdirSync(cache, { recursive: true });
  // Installed aside and renamed, so that another run never finds half of it.
  const staging = mkdtempSync(`${prefix}-`);
  try {
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    const target = ['--prefix', join(staging, 'env'), `${packageName}=${version}`];
    execFileSync(micromamba, ['create', '--yes', '--quiet', ...channel, ...target], { stdio: 'pipe' });
    renameSync(join(staging, 'env'), prefix);
  } catch (error) {
    if (!existsSync(bin)) throw new Unavailable(`Could not install ${program} ${version}: ${error}`);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  return bin;
}
