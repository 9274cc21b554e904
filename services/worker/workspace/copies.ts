// The ignored files of the user's own checkout, such as `.env`, that workspaces get.
import { readdirSync, readFileSync, rmdirSync, statSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { basename, join } from 'node:path';
import ignore from 'ignore';
import { RouseError } from '../../../shared/support/errors.ts';
import { Pace } from '../../../shared/support/pace.ts';
import { decodeText, LINE_BREAK } from '../../../shared/support/read-text.ts';
import { readIfThere } from '../git/git-dir.ts';
import {
  hasRealParents,
  isFolder,
  makeRealParents,
  parentsOf,
  statsOf,
  toRaw,
  under,
} from '../git/raw-path.ts';
import type { Repository } from '../git/repository.ts';
import type { Secret } from '../process/mask.ts';
import { secretsIn } from './file-secrets.ts';
import { copyExactly } from './snapshot.ts';
import { removeAll } from './sweep.ts';

const INCLUDE_FILE = '.worktreeinclude';
const MAX_FILES = 10_000;
const MAX_SCANNED_BYTES = 256 * 2 ** 10;
/** Rouse's own state and the ledger, which no agent may have. */
const NEVER = new Set(['.git', '.rouse', '.beads']);

function patternsOf(top: string, copy: string[] | undefined): string[] {
  const file = join(top, INCLUDE_FILE);
  const listed = copy ?? decodeText(readIfThere(file) ?? Buffer.alloc(0), file).split(LINE_BREAK);
  return listed
    .filter((line) => line.trim() !== '' && !line.startsWith('#'))
    .map((line) => line.replace(/^\.\//, '/'));
}

/** The files that git ignores and that `copy`, or else `.worktreeinclude`, names. Both are patterns as in `.gitignore`. */
export async function findCopies({ local }: Repository, copy: string[] | undefined): Promise<string[]> {
  if (!local?.top) {
    if (!copy?.length) return [];
    throw new RouseError(
      'unavailable',
      '"copy" takes files from your own checkout, but "repo" has none on this host.',
    );
  }
  const { top } = local;
  const patterns = patternsOf(top, copy);
  if (patterns.length === 0) return [];
  const wanted = ignore({ ignorecase: false }).add(patterns);
  // A bare `.env` must not find those inside `node_modules`, so an ignored folder is opened only if it is named.
  const leadsInto = (folder: string): boolean =>
    patterns.some((pattern) => {
      const parts = pattern.replace(/^\//, '').split('/');
      return parts.some(
        (part, end) =>
          end > 0 &&
          part !== '' &&
          ignore()
            .add(`/${parts.slice(0, end).join('/')}`)
            .ignores(folder) &&
          parts[end - 1] !== '**',
      );
    });

  const listing = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
  const pending = await local.git.list(listing);
  const found = new Set<string>();
  for (let path = pending.pop(); path !== undefined; path = pending.pop()) {
    if (path.split('/').some((name) => NEVER.has(name))) continue;
    if (!path.endsWith('/')) {
      if (wanted.ignores(path) && statSync(join(top, path), { throwIfNoEntry: false })?.isFile())
        found.add(path);
    } else if (wanted.ignores(path) || leadsInto(path)) {
      for (const entry of readdirSync(join(top, path), { withFileTypes: true }))
        pending.push(`${path}${entry.name}${entry.isDirectory() ? '/' : ''}`);
    }
    if (found.size > MAX_FILES)
      throw new RouseError(
        'unavailable',
        `"copy" names more than ${MAX_FILES} files. Let "setup" make what can be installed or built.`,
      );
  }
  return [...found].sort();
}

/** The secrets in the user's files, so that they are masked wherever an agent repeats them. */
export function secretsInCopies({ local }: Repository, paths: string[]): Secret[] {
  return paths.flatMap((path) => {
    const file = join(local?.top ?? '', path);
    const size = statSync(file, { throwIfNoEntry: false })?.size ?? Infinity;
    return size > MAX_SCANNED_BYTES ? [] : secretsIn(basename(path), readFileSync(file));
  });
}

/** Copies what a link points to, so that no edit reaches the user's file. Returns the paths that were free. */
export async function placeCopies({ local }: Repository, paths: string[], dir: string): Promise<string[]> {
  const pace = new Pace();
  const placed: string[] = [];
  for (const path of paths) {
    makeRealParents(dir, toRaw(path));
    if (statsOf(join(dir, path))) continue;
    await copyExactly(await realpath(join(local?.top ?? '', path)), join(dir, path));
    placed.push(path);
    if (pace.isDue) await pace.rest();
  }
  return placed;
}

/** Also removes the folders that were made for them. */
export async function removeCopies(dir: string, copies: string[]): Promise<void> {
  const paths = copies.map(toRaw).filter((path) => isFolder(dir) && hasRealParents(dir, path));
  await removeAll(dir, paths);
  for (const parent of paths.flatMap((path) => parentsOf(path).reverse())) {
    try {
      rmdirSync(under(dir, parent));
    } catch {
      // It holds other files.
    }
  }
}
