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

export interface Mutant {
  /** The promise that the checker must find broken. */
  breaks: string;
  /** A small run that leans on the safeguard. */
  run: { beads: number; faults: number; only: RegExp };
  ledger?: 'bd';
  /** When the mutant still runs the marked statement. By default, never. */
  condition?: string;
}

export const SAFEGUARDS = {
  lock: { breaks: 'overlapping bd calls', ledger: 'bd', run: { beads: 20, faults: 3, only: /kill watcher/ } },
  fencing: { breaks: 'a stale run wrote', run: { beads: 30, faults: 4, only: /an agent's write/ } },
  repair: {
    breaks: 'lost or left claimed',
    run: { beads: 30, faults: 3, only: /flush redis/ },
    // The first repair stays, or no WAKE would ever be sent.
    condition: FIRST_TIME_EVER,
  },
  landing: { breaks: 'closed without its change', run: { beads: 24, faults: 2, only: /move branch/ } },
  check: { breaks: 'landed unchecked', run: { beads: 20, faults: 1, only: /kill watcher/ } },
  approval: { breaks: 'landed unapproved', run: { beads: 20, faults: 1, only: /kill watcher/ } },
  dropped: {
    breaks: 'dropped work came back',
    run: { beads: 30, faults: 9, only: /flush redis|commit and/ },
  },
  submission: {
    breaks: 'ran again after submitting',
    run: { beads: 24, faults: 2, only: /kill worker after saving/ },
  },
} satisfies Record<string, Mutant>;
export type Safeguard = keyof typeof SAFEGUARDS;

/** Fails if no source file has the safeguard's marker. */
export function bundleWithout(safeguard: Safeguard) {
  const marker = `// Safeguard: ${safeguard}\n`;
  const condition = (SAFEGUARDS[safeguard] as Mutant | undefined)?.condition ?? 'false';
  const mutate = ({ onLoad }: PluginBuild, applied: () => void) =>
    onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const source = readFileSync(path, 'utf8');
      if (!source.includes(marker)) return undefined;
      applied();
      return { contents: source.replaceAll(marker, `if (${condition})\n`), loader: 'ts' };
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
