import { join, relative } from 'node:path';
import { identityOf } from './git.ts';
import { carryContent, lfsPath } from './lfs.ts';
import type { LocalRepo } from './local-repo.ts';
import { CheckedOut, listTags, resolveAll, type Move, type Origin, type Source, type Tip } from './origin.ts';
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

  async tips(branches: string[]): Promise<(Tip | undefined)[]> {
    const [commits, worktrees] = await Promise.all([
      resolveAll(
        this.repo.git,
        branches.map((branch) => `refs/heads/${branch}`),
      ),
      this.#worktrees(),
    ]);
    return branches.map((branch, index) => {
      const commit = commits[index];
      this.#seen.delete(branch);
      this.#seen.add(branch);
      return commit ? { commit, worktree: worktrees.get(branch) } : undefined;
    });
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
      const worktree = (await this.#worktrees()).get(branch);
      if (worktree) throw new CheckedOut(branch, worktree);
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

  /** The user's worktrees, by the branch that each has checked out. */
  async #worktrees(): Promise<Map<string, string>> {
    const listing = await this.repo.git.text(['worktree', 'list', '--porcelain']);
    const found = listing.matchAll(/^worktree (.*)\nHEAD \w+\nbranch refs\/heads\/(.*)$/gm);
    return new Map([...found].map(([, path = '', branch = '']) => [branch, path]));
  }
}
