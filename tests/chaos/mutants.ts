// Builds of Rouse with one safeguard taken out, which the checker must catch. In the source, the comment
// `// Safeguard: NAME` stands above the statement that is the safeguard. The shipped build drops it like any comment.
import { cpSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import type { PluginBuild } from 'esbuild';
import { bundle, patch } from '../../scripts/bundle.mjs';
import { ROOT } from '../support/folder.ts';

const FIRST_TIME_EVER = `(() => {
  try { require('node:fs').writeFileSync(process.env.HOME + '/repaired', '', { flag: 'wx' }); return true; }
  catch { return false; }
})()`;

/** Each safeguard, with the condition under which its mutant still runs the marked statement. */
export const SAFEGUARDS = {
  lock: 'false',
  fencing: 'false',
  // The first repair stays, or no WAKE would ever be sent.
  repair: FIRST_TIME_EVER,
  landing: 'false',
  check: 'false',
  approval: 'false',
  dropped: 'false',
  submission: 'false',
};
export type Safeguard = keyof typeof SAFEGUARDS;

/** Fails if no source file has the safeguard's marker. */
export function bundleWithout(safeguard: Safeguard) {
  const marker = `// Safeguard: ${safeguard}\n`;
  const mutate = ({ onLoad }: PluginBuild, applied: () => void) =>
    onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const source = readFileSync(path, 'utf8');
      if (!source.includes(marker)) return undefined;
      applied();
      return { contents: source.replaceAll(marker, `if (${SAFEGUARDS[safeguard]})\n`), loader: 'ts' };
    });
  return bundle([patch(marker.trim(), mutate)]);
}

/** A private copy of the build. Returns its folder, and its `rouse` as a project's `program`. */
export async function copyBuild(without?: Safeguard) {
  const mutated = without ? await bundleWithout(without) : [];
  mkdirSync(join(ROOT, '.cache'), { recursive: true });
  const dir = mkdtempSync(join(ROOT, '.cache/chaos-'));
  cpSync(join(ROOT, 'dist'), dir, { recursive: true });
  for (const { path, contents } of mutated) writeFileSync(join(dir, basename(path)), contents);
  return { dir, program: relative(join(ROOT, 'dist'), join(dir, 'rouse')) };
}
