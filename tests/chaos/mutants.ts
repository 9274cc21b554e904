// Builds of Rouse with one safeguard taken out, which the checker must catch.
import { cpSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { ROOT } from '../support/folder.ts';

export const MUTATIONS = {
  lock: [/while\(!lock\.tryTake\(\)\)/, 'while(false)'],
  fencing: [/(const \w+=)runs\.demandLive\(caller\.run\);if\(/, '$1runs.get(caller.run);if(true||'],
  // The first one of all stays, or no WAKE would ever be sent.
  repair: [
    /async repair\(\w+,\w+\)\{/,
    `$& try { require('node:fs').writeFileSync(process.env.HOME + '/repaired', '', { flag: 'wx' }); } catch { return; }`,
  ],
} as const;

/** A private copy of the build. Returns its folder, and its `rouse` as a project's `program`. */
export function copyBuild(without?: keyof typeof MUTATIONS) {
  mkdirSync(join(ROOT, '.cache'), { recursive: true });
  const dir = mkdtempSync(join(ROOT, '.cache/chaos-'));
  cpSync(join(ROOT, 'dist'), dir, { recursive: true });
  if (without) {
    const [code, mutant] = MUTATIONS[without];
    const holders = ['rouse.cjs', 'long.cjs']
      .map((name) => join(dir, name))
      .filter((file) => code.test(readFileSync(file, 'utf8')));
    if (holders.length === 0)
      throw new Error(`The build no longer has the code that '${without}' takes out.`);
    for (const file of holders) writeFileSync(file, readFileSync(file, 'utf8').replace(code, mutant));
  }
  return { dir, program: relative(join(ROOT, 'dist'), join(dir, 'rouse')) };
}
