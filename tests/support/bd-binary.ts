import { execFileSync } from 'node:child_process';
import { fromCondaForge } from './conda-forge.ts';
import { findProgram } from './programs.ts';

const DEFAULT_VERSION = '0.62.0';

export interface BdBinary {
  bin: string;
  version: string;
}

/** The version that BD_VERSION names, or else the bd on PATH, or else conda-forge's. */
export function findBd(): BdBinary {
  const wanted = process.env.BD_VERSION;
  const bin = (!wanted && findProgram('bd')) || fromCondaForge('bd', wanted || DEFAULT_VERSION, 'beads');
  const { version } = JSON.parse(execFileSync(bin, ['version', '--json'], { encoding: 'utf8' }));
  return { bin, version };
}

export function isAtLeast({ version }: BdBinary, minimum: string): boolean {
  return version.localeCompare(minimum, 'en', { numeric: true }) >= 0;
}
