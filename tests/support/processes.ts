import { readdirSync, readFileSync } from 'node:fs';

/** The live processes whose HOME is this folder: all that a project has started. Linux only. */
export function processesUnder(home: string): number[] {
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => {
      try {
        return readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0').includes(`HOME=${home}`);
      } catch {
        return false;
      }
    });
}
