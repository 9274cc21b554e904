// Builds of Rouse with one safeguard taken out, which the checker must catch.
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { ROOT } from '../support/folder.ts';

export const MUTATIONS = {
  lock: ['while (!lock.tryTake())', 'while (false)'],
  fencing: [
    'const run = runs.demandLive(caller.run);\n  if (hasBead',
    'const run = runs.get(caller.run);\n  if (true || hasBead',
  ],
  // The first one of all stays, or no WAKE would ever be sent.
  repair: [
    'async repair(team, candidates, inRedis) {',
    `$& try { (await import('node:fs')).writeFileSync(process.env.HOME + '/repaired', '', { flag: 'wx' }); } catch { return; }`,
  ],
} as const;

/** A private copy of the build. Returns its folder, and its `rouse` as a project's `program`. */
export function copyBuild(without?: keyof typeof MUTATIONS) {
  mkdirSync(join(ROOT, '.cache'), { recursive: true });
  const dir = mkdtempSync(join(ROOT, '.cache/chaos-'));
  cpSync(join(ROOT, 'dist'), dir, { recursive: true });
  if (without) {
    const [code, mutant] = MUTATIONS[without];
    const chunks = readdirSync(join(dir, 'chunks')).map((name) => join(dir, 'chunks', name));
    const holders = chunks.filter((file) => readFileSync(file, 'utf8').includes(code));
    if (holders.length === 0)
      throw new Error(`The build no longer has the code that '${without}' takes out.`);
    for (const file of holders) writeFileSync(file, readFileSync(file, 'utf8').replace(code, mutant));
  }
  return { dir, program: relative(join(ROOT, 'dist'), join(dir, 'rouse')) };
}
