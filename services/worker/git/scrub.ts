// Keeps secrets and copied files out of every commit that Rouse publishes, the agent's own included.
import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import type { Masker } from '../process/mask.ts';
import type { Git } from './git.ts';
import { findContent, pointerReader } from './lfs.ts';
import { objectsIn, readObjects } from './objects.ts';
import type { Source } from './origin.ts';
import { fromRaw } from './raw-path.ts';

export interface Scrubbing extends Source {
  base: string;
  masker: Masker;
  /** Raw paths that no commit may hold. */
  forbidden: ReadonlySet<string>;
}

/** The new objects that hold a secret. An LFS pointer does if its content does, whose file is then given. */
type Tainted = Map<string, string | undefined>;

/** Copies new objects with their secrets masked. What does not change keeps its id. */
class Rewriter {
  readonly #copies = new Map<string, string>();
  readonly #git: Git;

  constructor(
    private readonly scrubbing: Scrubbing,
    private readonly fresh: ReadonlyMap<string, string>,
    private readonly tainted: Tainted,
  ) {
    this.#git = scrubbing.git;
  }

  /** Its parents must have been rewritten first. */
  async commit(id: string): Promise<string> {
    const text = (await this.#git.bytes(['cat-file', 'commit', id])).toString('latin1');
    const end = text.indexOf('\n\n');
    const tree = await this.#tree(text.slice('tree '.length, text.indexOf('\n')), '');
    const header = text
      .slice(0, end)
      .replace(/^tree \w+/, `tree ${tree}`)
      .replace(/(?<=^parent )\w+$/gm, (old) => this.#copies.get(old) ?? old);
    const body = this.scrubbing.masker.bytes(Buffer.from(header + text.slice(end), 'latin1'));
    const copy = await this.#git.text(['hash-object', '-w', '--stdin', '-t', 'commit'], body);
    this.#copies.set(id, copy);
    return copy;
  }

  async #tree(id: string, folder: string): Promise<string> {
    const known = this.#copies.get(`${id} ${folder}`);
    if (known ?? !this.fresh.has(id)) return known ?? id;
    const masker = this.tainted.has(id) ? await this.#maskerFor(folder, 'tree') : undefined;
    const entries: Buffer[] = [];
    for (const record of await this.#git.rawList(['ls-tree', '-z', id])) {
      const [, mode, type, child = '', name = ''] = /^(\d+) (\w+) (\w+)\t([^]+)$/.exec(record) ?? [];
      if (this.scrubbing.forbidden.has(folder + name)) continue;
      const copy = await (type === 'tree'
        ? this.#tree(child, `${folder}${name}/`)
        : this.#blob(child, folder + name));
      const ending = Buffer.from(`${name}\0`, 'latin1');
      entries.push(Buffer.from(`${mode} ${type} ${copy}\t`), masker?.bytes(ending) ?? ending);
    }
    // A partial clone may lack the files that did not change.
    const copy = await this.#git.text(['mktree', '-z', '--missing'], Buffer.concat(entries));
    this.#copies.set(`${id} ${folder}`, copy);
    return copy;
  }

  async #blob(id: string, path: string): Promise<string> {
    if (this.#copies.has(id) || !this.tainted.has(id)) return this.#copies.get(id) ?? id;
    const content = this.tainted.get(id);
    const masker = await this.#maskerFor(path, content ? '--filters' : 'blob');
    const maskedCopy = (args: string[], bytes: Readable): Promise<string> =>
      this.#git.text(args, Readable.from(masker.pieces(bytes)));
    const store = ['hash-object', '-w', '--stdin'];
    const copy = await (content
      ? this.#git.text(store, `${await maskedCopy(['lfs', 'clean'], createReadStream(content))}\n`)
      : this.#git.read(['cat-file', 'blob', id], (bytes) => maskedCopy(store, bytes)));
    this.#copies.set(id, copy);
    return copy;
  }

  /** A value that the file held before the run is the user's own text, which masking would break. */
  #maskerFor(path: string, form: string): Promise<Masker> {
    const { masker, base } = this.scrubbing;
    const before = ['cat-file', form, `${base}:${fromRaw(path)}`];
    return this.#git.read(before, (bytes) => masker.except(bytes)).catch(() => masker);
  }
}

async function findTainted({ git, masker, lfsDirs }: Scrubbing, ids: Iterable<string>): Promise<Tainted> {
  const tainted: Tainted = new Map();
  if (masker.isEmpty) return tainted;
  const pointers = new Map<string, string | undefined>();
  await readObjects(git, ids, (object) => {
    const search = masker.search();
    const readPointer = pointerReader(object, (oid) => pointers.set(object.id, findContent(lfsDirs, oid)));
    return (piece) => {
      readPointer(piece);
      if (piece && search(piece).size > 0) tainted.set(object.id, undefined);
    };
  });
  for (const [id, content] of pointers)
    if (content && (await masker.secretsIn(createReadStream(content))).size > 0) tainted.set(id, content);
  return tainted;
}

async function touchesForbidden({ git, forbidden }: Scrubbing, range: string[]): Promise<boolean> {
  if (forbidden.size === 0) return false;
  const commits = await git.text(['rev-list', ...range]);
  const changes = ['diff-tree', '--stdin', '-z', '-r', '-m', '--root', '--name-only', '--no-commit-id'];
  return (await git.rawList(changes, `${commits}\n`)).some((path) => forbidden.has(path));
}

/**
 * Masks secrets in the files, file names and messages of the commits in `range`, which has the tip first,
 * and takes the forbidden paths out of them. Returns the tip that results.
 */
export async function scrub(scrubbing: Scrubbing, range: [string, ...string[]]): Promise<string> {
  const { git, masker, forbidden } = scrubbing;
  let [tip] = range;
  if (masker.isEmpty && forbidden.size === 0) return tip;
  const fresh = await objectsIn(git, range);
  const [tainted, trespasses] = await Promise.all([
    findTainted(scrubbing, fresh.keys()),
    touchesForbidden(scrubbing, range),
  ]);
  if (tainted.size === 0 && !trespasses) return tip;

  const rewriter = new Rewriter(scrubbing, fresh, tainted);
  const commits = await git.text(['rev-list', '--reverse', '--topo-order', ...range]);
  for (const commit of commits.split('\n')) tip = await rewriter.commit(commit);
  return tip;
}
