import { chunks } from '../../../shared/support/lists.ts';
import { fetchInto } from './fetch.ts';
import { gitFailure, type Git } from './git.ts';
import { carryContent } from './lfs.ts';
import { CheckedOut, listTags, resolveAll, type Move, type Origin, type Source } from './origin.ts';
import { transfer } from './transfer.ts';

const HEAD_COPY = 'refs/rouse/HEAD';

/** A fetch fails on a missing branch, but not on a pattern that matches none. This one matches little else. */
const asPattern = (ref: string): string => ref.replace(/.$/u, '*$&');

/** A repository at a URL, which the store's git knows as `remote`. The store keeps what was fetched. */
export class RemoteOrigin implements Origin {
  constructor(
    private readonly url: string,
    private readonly store: Git,
    private readonly lfsDir: string,
    private readonly remote = 'origin',
    private readonly refOf = (branch: string): string => `refs/heads/${branch}`,
  ) {}

  tips(branches: string[]): Promise<(string | undefined)[]> {
    const refspecs = branches.map(
      (branch) => `+${asPattern(this.refOf(branch))}:${asPattern(this.#copyOf(branch))}`,
    );
    return this.#fetch(
      refspecs,
      branches.map((branch) => this.#copyOf(branch)),
    );
  }

  /** Only a push can tell. */
  async requireMovable(): Promise<void> {}

  async head(): Promise<string | undefined> {
    if (!/^\w+\tHEAD$/m.test(await this.store.text(['ls-remote', this.remote, 'HEAD']))) return undefined;
    return (await this.#fetch([`+HEAD:${HEAD_COPY}`], [HEAD_COPY]))[0];
  }

  tags(): Promise<string> {
    return listTags(this.store);
  }

  async publish({ branch, expected, commit }: Move, source: Source): Promise<void> {
    const { store } = this;
    const known = await resolveAll(store, [
      HEAD_COPY,
      ...[expected, source.base].flatMap((id) => (id ? `${id}^{commit}` : [])),
    ]);
    const range = [commit, ...known.flatMap((id) => (id ? `^${id}` : []))];
    const content = await carryContent(source, range, this.lfsDir);
    if (content.length > 0) await this.#uploadContent(content, source.base ?? expected ?? commit);
    if (source.git !== store) await transfer(source.git, store, range);

    const ref = this.refOf(branch);
    const options = [
      '--porcelain',
      '--no-verify',
      '--recurse-submodules=no',
      `--force-with-lease=${ref}:${expected ?? ''}`,
    ];
    const args = ['push', ...options, this.remote, `${commit}:${ref}`];
    const { ok, stdout, stderr } = await store.attempt(args);
    if (stdout.includes('currently checked out')) throw new CheckedOut(branch, this.url);
    if (!ok) throw gitFailure(args, `${stdout}\n${stderr}`);
    // The ref keeps the commit from the store's garbage collection. The next fetch sets it too, so a lost race is fine.
    await store.attempt(['update-ref', this.#copyOf(branch), commit]);
  }

  /** The server is named by `.lfsconfig` in a commit that no agent has just written, or else follows from the URL. */
  async #uploadContent(oids: string[], trusted: string): Promise<void> {
    const named = await this.store.attempt(['config', '--blob', `${trusted}:.lfsconfig`, 'lfs.url']);
    const overridden = named.ok && (await this.store.attempt(['config', 'lfs.url'])).ok;
    const git = this.store.configured(named.ok && !overridden ? [['lfs.url', named.stdout]] : []);
    for (const some of chunks(oids, 500))
      await git.text(['lfs', 'push', '--object-id', this.remote, ...some]);
  }

  #copyOf(branch: string): string {
    return `refs/remotes/${this.remote}/${branch}`;
  }

  async #fetch(refspecs: string[], refs: string[]): Promise<(string | undefined)[]> {
    await fetchInto(this.store, this.remote, refspecs);
    return resolveAll(this.store, refs);
  }
}
