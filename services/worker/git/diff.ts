import type { Readable } from 'node:stream';
import { DIFF_CUT_MARK, MAX_DIFF_MIB } from '../../../shared/domain/diff-file.ts';
import type { Masker } from '../process/mask.ts';
import type { Git } from './git.ts';

const MAX_BYTES = MAX_DIFF_MIB * 1024 * 1024;

/** Masks before it cuts, since half a secret would no longer be recognised. */
async function readCapped(stdout: Readable, masker: Masker): Promise<string> {
  const stream = masker.stream();
  let text = '';
  for await (const chunk of stdout.setEncoding('utf8') as AsyncIterable<string>) {
    if (text.length <= MAX_BYTES) text += stream.write(chunk);
  }
  text += stream.end();
  if (Buffer.byteLength(text) <= MAX_BYTES) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(MAX_BYTES - DIFF_CUT_MARK.length));
  return text.slice(0, read) + DIFF_CUT_MARK;
}

/** The change from `base` to `commit`. Files that git encrypts or keeps in LFS show as git stores them. */
export function diffOfWork(git: Git, base: string, commit: string, masker: Masker): Promise<string> {
  // Plumbing, so that nobody's diff settings shape the evidence.
  return git.read(['diff-tree', '-p', '-M', base, commit], (stdout) => readCapped(stdout, masker));
}

/** False if a diff from `diffOfWork` is whole and adds no line that looks like a conflict marker. */
export function mayAddMarkers(diff: string): boolean {
  return diff.endsWith(DIFF_CUT_MARK) || /^\+(?:<{7}|>{7}) /m.test(diff);
}

/** The paths that differ between two commits or trees. A file that has moved counts under both of its names. */
export function changedFiles(
  git: Git,
  before: string,
  after: string,
  pathspecs: string[] = [],
): Promise<string[]> {
  return git.list([
    'diff-tree',
    '-r',
    '-z',
    '--name-only',
    '--no-renames',
    before,
    after,
    '--',
    ...pathspecs,
  ]);
}
