import { existsSync, readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { readIfThere } from './git-dir.ts';
import { identityOf } from './git.ts';
import { carryContent, lfsPath } from './lfs.ts';
import type { LocalRepo } from './local-repo.ts';
import { CheckedOut, listTags, resolveAll, type Move, type Origin, type Source } from './origin.ts';
import { handToOwner } from './ownership.ts';
import { transfer } from './transfer.ts';

const RECENT_BRANCHES = 64;

/** A repository on this host. It lends its objects to the store, and none of its hooks is run. */
export class LocalOrigin implements Origin {
  /** The branches that were last asked for. Their history is in the repository, and need not be sent. */
  readonly #seen = new Set<string>();

  constructor(
    private readonly repo: LocalRepo,
    private readonly lfsDir: string,
  ) {}

  tips(branches: string[]): Promise<(string | undefined)[]> {
    for (const branch of branches) {
      this.#seen.delete(branch);
      this.#seen.add(branch);
    }
    return resolveAll(
      this.repo.git,
      branches.map((branch) => `refs/heads/${branch}`),
    );
  }

  async requireMovable(branch: string): Promise<void> {
    if (!this.#mayBeCheckedOut(branch)) return;
    const listing = await this.repo.git.text(['worktree', 'list', '--porcelain']);
    for (const [, path = '', name] of listing.matchAll(
      /^worktree (.*)\nHEAD \w+\nbranch refs\/heads\/(.*)$/gm,
    ))
      if (name === branch) throw new CheckedOut(branch, path);
  }

  async head(): Promise<string | undefined> {
    return (await resolveAll(this.repo.git, ['HEAD']))[0];
  }

  tags(): Promise<string> {
    return listTags(this.repo.git);
  }

  async publish({ branch, expected, commit }: Move, source: Source): Promise<void> {
    const { git, commonDir, hasOtherOwner } = this.repo;
    const ref = `refs/heads/${branch}`;
    const recent = [...this.#seen].slice(-RECENT_BRANCHES).map((name) => `refs/heads/${name}`);
    const known = await resolveAll(git, ['HEAD', ref, ...recent]);
    const range = [commit, ...known.flatMap((id) => (id ? `^${id}` : []))];
    const written = [ref, `logs/${ref}`];
    try {
      const content = await carryContent(source, range, this.lfsDir);
      written.push(...content.map((oid) => relative(commonDir, join(this.lfsDir, lfsPath(oid)))));
      // One pack instead of loose objects, whose new folders the owner could not write to.
      await transfer(source.git, git, range, { asPack: hasOtherOwner });
      await this.requireMovable(branch);
      await git
        .with({ env: identityOf('rouse') })
        .text(['update-ref', '-m', 'rouse', ref, commit, expected ?? '']);
    } finally {
      if (hasOtherOwner)
        await handToOwner(
          commonDir,
          written.filter((path) => !path.startsWith('..')),
        );
    }
  }

  /** False if every worktree's HEAD file plainly names something else. With reftable, each says `.invalid`. */
  #mayBeCheckedOut(branch: string): boolean {
    const { commonDir } = this.repo;
    const linked = join(commonDir, 'worktrees');
    const gitDirs = existsSync(linked) ? readdirSync(linked).map((name) => join(linked, name)) : [];
    return [commonDir, ...gitDirs].some((gitDir) => {
      const head = /^(?:ref: refs\/heads\/([^.].*)|[0-9a-f]+)\n$/.exec(
        String(readIfThere(join(gitDir, 'HEAD'))),
      );
      return !head || head[1] === branch;
    });
  }
}
