// What a `.beads` folder is, going by its files alone. Every command needs this, so it runs neither bd nor git.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { tryJson } from '../support/text.ts';

const DOLT_FOLDERS = ['dolt', 'embeddeddolt'];

const holdsAny = (dir: string, names: string[]): boolean => names.some((name) => existsSync(join(dir, name)));

function textOf(file: string): string {
  return statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file, 'utf8') : '';
}

/** bd also keeps its own settings in `~/.beads`, which is no ledger. */
export function isLedger(dir: string): boolean {
  return holdsAny(dir, ['metadata.json', 'redirect', 'issues.jsonl', 'beads.db', ...DOLT_FOLDERS]);
}

/** The fields of `metadata.json` that are text. A file that cannot be understood is left for bd to report. */
export function beadsMetadata(dir: string): Partial<Record<string, string>> {
  const fields = Object.entries(tryJson(textOf(join(dir, 'metadata.json')).trim()) ?? {});
  return Object.fromEntries(
    fields.filter((field): field is [string, string] => typeof field[1] === 'string'),
  );
}

/** Whether `br` made it, or a bd from before Dolt. The two look alike, and no bd that Rouse can use opens either. */
export function isSqliteLedger(dir: string): boolean {
  const { database = '', backend, dolt_mode: mode, dolt_database: name } = beadsMetadata(dir);
  if (backend === 'dolt' || mode || name || holdsAny(dir, DOLT_FOLDERS)) return false;
  return database.endsWith('.db') || holdsAny(dir, ['beads.db']);
}

export function followRedirect(dir: string): string {
  const target = textOf(join(dir, 'redirect'))
    .split('\n')
    .map((line) => line.trim())
    .find((line) => line && !line.startsWith('#'));
  return target ? resolve(dirname(dir), target) : dir;
}

/** `gitFile` is the `.git` of a checkout. In a linked worktree, it is a file that leads to the main checkout's. */
function mainCheckoutOf(gitFile: string): string | undefined {
  const named = /^gitdir: (.+)/.exec(textOf(gitFile))?.[1]?.trim();
  const gitDir = named && resolve(dirname(gitFile), named);
  const common = gitDir && textOf(join(gitDir, 'commondir')).trim();
  if (!gitDir || !common) return undefined;
  const shared = resolve(gitDir, common);
  return basename(shared) === '.git' ? dirname(shared) : shared;
}

/**
 * As in bd, a git worktree shares the main checkout's ledger unless it has a database or a redirect of its own: a
 * `.beads` without either is only the files that git checked out. `nearest` is the closest `.beads` upward.
 */
export function ledgerOfMainCheckout(gitFile: string, nearest: string | undefined): string | undefined {
  const main = mainCheckoutOf(gitFile);
  if (!main || !isLedger(join(main, '.beads'))) return undefined;
  const top = dirname(gitFile);
  const isOwn =
    nearest === join(top, '.beads')
      ? holdsAny(nearest, ['redirect', 'beads.db', ...DOLT_FOLDERS])
      : nearest?.startsWith(`${top}/`);
  return isOwn ? undefined : join(main, '.beads');
}
