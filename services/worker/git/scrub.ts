import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import type { Masker } from '../process/mask.ts';
import type { Git } from './git.ts';

interface GitObject {
  id: string;
  type: string;
  body: Buffer;
}

/** Parses `git cat-file --batch`, holding one object at a time. */
async function* objectsIn(stdout: Readable): AsyncGenerator<GitObject> {
  let chunks: Buffer[] = [];
  let size = 0;
  let needed = 0;
  for await (const chunk of stdout as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size < needed) continue;
    let bytes = Buffer.concat(chunks);
    for (needed = 0; bytes.includes('\n'); needed = 0) {
      const start = bytes.indexOf('\n') + 1;
      const [id = '', type = '', length = '0'] = bytes.toString('latin1', 0, start - 1).split(' ');
      needed = start + Number(length) + 1;
      if (bytes.length < needed) break;
      yield { id, type, body: bytes.subarray(start, needed - 1) };
      bytes = bytes.subarray(needed);
    }
    chunks = [bytes];
    size = bytes.length;
  }
}

/** Copies new objects with their secrets masked. What does not change keeps its id. */
class Rewriter {
  private readonly copies = new Map<string, string>();

  constructor(
    private readonly git: Git,
    private readonly masker: Masker,
    private readonly base: string,
    /** Each new object's id, with a path at which it appears. */
    private readonly paths: Map<string, string>,
    private readonly tainted: Set<string>,
  ) {}

  /** Its parents must have been rewritten first. */
  async commit(id: string): Promise<string> {
    const text = (await this.git.read(['cat-file', 'commit', id], buffer)).toString('latin1');
    const end = text.indexOf('\n\n');
    await this.tree(text.slice('tree '.length, text.indexOf('\n')));
    const header = text
      .slice(0, end)
      .replace(/(?<=^(?:tree|parent) )\w+$/gm, (old) => this.copies.get(old) ?? old);
    return this.store(id, 'commit', this.masker.bytes(Buffer.from(header + text.slice(end), 'latin1')));
  }

  private async tree(id: string): Promise<string> {
    if (this.copies.has(id) || !this.paths.has(id)) return this.copies.get(id) ?? id;
    const listing = (await this.git.read(['ls-tree', '-z', id], buffer)).toString('latin1');
    const masker = this.tainted.has(id) ? await this.maskerFor(id, 'tree') : undefined;
    const entries: Buffer[] = [];
    for (const [, mode, type, child = '', name] of listing.matchAll(/(\d+) (\w+) (\w+)\t([^\0]+)\0/g)) {
      const copy = type === 'tree' ? await this.tree(child) : await this.blob(child);
      const ending = Buffer.from(`${name}\0`, 'latin1');
      entries.push(Buffer.from(`${mode} ${type} ${copy}\t`), masker?.bytes(ending) ?? ending);
    }
    const copy = await this.git.text(['mktree', '-z'], Buffer.concat(entries));
    this.copies.set(id, copy);
    return copy;
  }

  private async blob(id: string): Promise<string> {
    if (this.copies.has(id) || !this.tainted.has(id)) return this.copies.get(id) ?? id;
    const masker = await this.maskerFor(id, 'blob');
    return this.store(id, 'blob', masker.bytes(await this.git.read(['cat-file', 'blob', id], buffer)));
  }

  /** A value that the file held before the run is the user's own text, which masking would break. */
  private async maskerFor(id: string, type: string): Promise<Masker> {
    const { stdout } = await this.git.attempt(['cat-file', type, `${this.base}:${this.paths.get(id)}`]);
    return this.masker.except(Buffer.from(stdout));
  }

  private async store(id: string, type: string, body: Buffer): Promise<string> {
    const copy = await this.git.text(['hash-object', '-w', '--stdin', '-t', type], body);
    this.copies.set(id, copy);
    return copy;
  }
}

/**
 * Masks secrets in the files, file names and messages of the commits in `range`, which has the tip
 * first. Returns the tip that results; the work tree follows it, so that a check sees what will land.
 */
export async function scrub(
  git: Git,
  masker: Masker,
  base: string,
  range: [string, ...string[]],
): Promise<string> {
  let [tip] = range;
  if (masker.isEmpty) return tip;
  const paths = new Map<string, string>();
  for (const [, id = '', path = ''] of (await git.text(['rev-list', '--objects', ...range])).matchAll(
    /(\w+) ?([^\n]*)/g,
  )) {
    paths.set(id, path);
  }

  const tainted = new Set<string>();
  const scan = async (stdout: Readable): Promise<void> => {
    for await (const { id, body } of objectsIn(stdout)) if (masker.finds(body)) tainted.add(id);
  };
  await git.read(['cat-file', '--batch', '--buffer'], scan, [...paths.keys()].join('\n'));
  if (tainted.size === 0) return tip;

  const rewriter = new Rewriter(git, masker, base, paths, tainted);
  const commits = await git.text(['rev-list', '--reverse', '--topo-order', ...range]);
  for (const commit of commits.split('\n')) tip = await rewriter.commit(commit);
  await git.text(['reset', '-q', '--hard', tip]);
  return tip;
}
