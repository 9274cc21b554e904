import { resolve } from 'node:path';
import { RouseError } from '../../../shared/support/errors.ts';
import type { Masker } from '../process/mask.ts';
import { REBUILDABLE } from '../workspace/files.ts';
import { beadBranch, checkBranchName } from './branch-names.ts';
import { Clone, type CloneState } from './clone.ts';
import { commitWork } from './commit-work.ts';
import { diffOfWork } from './diff.ts';
import type { Environment, Git } from './git.ts';
import { leftoversOf, type Leftovers } from './leftovers.ts';
import { contains, filesWithMarkers, merge, mergeRegardless } from './merge.ts';
import { CheckedOut, Origin, type Tip } from './origin.ts';
import { scrub } from './scrub.ts';

const MAX_PUSHES = 5;
const TRUNKS = ['main', 'master'];

export interface CheckoutOptions {
  /** A local path or a URL. */
  repo: string;
  /** The branch to integrate into. */
  merge?: string;
  beadId: string;
  dir: string;
  actor: string;
  env: Environment;
  /** Stops `create` and `mergeLatest`. It never stops `save`, which a cancelled run needs, nor `land`. */
  signal?: AbortSignal;
}

/**
 * A bead's private clone. The order is `save`, `mergeLatest`, the caller's check, then `land`; on
 * `moved`, again from `mergeLatest`.
 */
export class Checkout {
  readonly branch: string;
  /** Files with conflicts that the agent must resolve. */
  conflicts: string[] = [];

  private readonly clone: Clone;
  /** A commit that holds all of the agent's work. Whatever differs from it was written by a check. */
  private saved?: string;
  /** The last merge that came out clean, and where the merge branch stood for it. */
  private merged?: { commit: string; onto?: string };

  private constructor(
    private readonly options: CheckoutOptions,
    private readonly origin: Origin,
  ) {
    if (options.merge !== undefined) checkBranchName(options.merge);
    this.branch = beadBranch(options.beadId);
    this.clone = new Clone(resolve(options.dir), options.actor, options.env);
  }

  static async create(options: CheckoutOptions): Promise<Checkout> {
    const checkout = new Checkout(options, await Origin.locate(options.repo, options.env));
    await checkout.setUp({ forAgent: true });
    return checkout;
  }

  /** Takes over the folder of a worker that crashed, so that its work can be saved. */
  static async reopen(options: CheckoutOptions): Promise<Checkout> {
    const checkout = new Checkout(options, await Origin.locate(options.repo, options.env));
    if (await checkout.clone.readState()) {
      await checkout.clone.removeStaleLocks();
    } else {
      await checkout.clone.discard();
      await checkout.setUp({ forAgent: false });
    }
    return checkout;
  }

  /** Commits whatever the agent left, and pushes the bead's branch if there is any work. `masked`: that changed files. */
  async save(message: string, masker: Masker): Promise<{ commit: string; diff: string; masked?: boolean }> {
    const state = await this.state();
    const git = this.clone.git();
    this.saved = this.merged = undefined;
    await this.clone.removeStaleLocks();
    const work = await commitWork(this.clone, this.branch, state, masker.text(message));
    if (await contains(git, state.base, work)) {
      this.saved = work;
      return { commit: work, diff: '' };
    }
    const known = [state.base, ...(state.pushed ? [state.pushed] : [])].map((commit) => `^${commit}`);
    const clean = await scrub(git, masker, state.base, [work, ...known]);
    const masked = clean !== work && !(await git.attempt(['diff', '--quiet', work, clean])).ok;
    const commit = await this.push(git, state, clean);
    this.saved = commit;
    return { commit, diff: await diffOfWork(git, state.base, commit, masker), masked };
  }

  leftovers(): Promise<Leftovers> {
    return leftoversOf(this.clone.git());
  }

  /**
   * Makes the tree exactly what `land` would put on the merge branch; `changed` says whether that
   * took a merge. A conflict is backed out, and the next run's `create` puts it before the agent.
   */
  async mergeLatest(): Promise<{ conflicts: string[]; changed: boolean }> {
    const state = await this.state();
    const git = this.clone.git(this.options.signal);
    this.merged = undefined;
    const before = await this.cleanTree(git, state);
    const target = this.options.merge;
    const [tip] = target === undefined ? [] : await this.origin.tips(git, [target]);

    let commit = before;
    if (tip && !(await contains(git, before, tip.commit))) {
      const conflicts = await merge(git, tip.commit, `Merge ${target} into ${this.branch}`);
      if (conflicts.length > 0) {
        await git.text(['reset', '-q', '--hard']);
        return {
          conflicts: union(conflicts, await filesWithMarkers(git, state.base, before)),
          changed: false,
        };
      }
      this.saved = commit = await git.text(['rev-parse', 'HEAD']);
      await this.clone.writeState({ ...state, base: tip.commit });
    }
    const conflicts = await filesWithMarkers(git, tip?.commit ?? state.base, commit);
    if (conflicts.length === 0) this.merged = { commit, onto: tip?.commit };
    return { conflicts, changed: commit !== before };
  }

  /** Moves the merge branch to the result of `mergeLatest`, unless someone has moved it since. */
  async land(): Promise<'landed' | 'moved'> {
    const target = this.options.merge;
    if (target === undefined) return 'landed';
    if (!this.merged)
      throw new RouseError('conflict', `${this.branch} has no clean merge with ${target} to land`);
    const { commit, onto } = this.merged;
    if (commit === onto) return 'landed';
    const git = this.clone.git();
    // No branch and no work: the repository is empty, and stays so.
    if (onto === undefined && commit === (await this.state()).base) return 'landed';
    const tip = await this.origin.advance(git, target, onto, commit);
    return tip !== undefined && (await contains(git, tip, commit)) ? 'landed' : 'moved';
  }

  private async setUp({ forAgent }: { forAgent: boolean }): Promise<void> {
    const { merge: target, signal } = this.options;
    const git = this.clone.git(signal);
    await this.clone.init(this.origin.local);
    const branches = target === undefined ? [this.branch] : [this.branch, target];
    // Only a branch of Rouse's own follows the user's.
    const trunks = forAgent && target?.startsWith('rouse/') ? TRUNKS : [];
    const tips = await this.origin.tips(git, [...branches, ...trunks]);
    for (const [index, branch] of branches.entries()) {
      // Found now, this costs nothing; found at the end, it costs the agent's whole run.
      const worktree = tips[index]?.worktree;
      if (worktree && forAgent) throw new CheckedOut(branch, worktree);
    }

    const pushed = tips[0]?.commit;
    const base =
      target !== undefined && tips[1]
        ? await this.caughtUp(git, target, tips[1].commit, tips.slice(2))
        : await this.firstBase(git);
    await git.text(['checkout', '-q', '-B', this.branch, pushed ?? base]);
    if (pushed && target !== undefined && forAgent) {
      const markers = await filesWithMarkers(git, base, pushed);
      this.conflicts = union(markers, await merge(git, base, `Merge ${target} into ${this.branch}`));
    }
    await this.clone.writeState({ base, pushed });
  }

  /** The merge branch is made at once, so that later beads do not follow the user to other branches. */
  private async firstBase(git: Git): Promise<string> {
    const head = await this.origin.head(git);
    if (head === undefined) return this.clone.emptyRoot();
    if (this.options.merge === undefined) return head;
    return (await this.origin.advance(git, this.options.merge, undefined, head)) ?? head;
  }

  /** Once the user is on a trunk that holds all of the merge branch, that takes up their later commits. */
  private async caughtUp(
    git: Git,
    target: string,
    tip: string,
    trunks: (Tip | undefined)[],
  ): Promise<string> {
    const others = trunks.flatMap((trunk) => (trunk && trunk.commit !== tip ? trunk.commit : []));
    for (const commit of others) {
      if (!(await contains(git, commit, tip)) || commit !== (await this.origin.head(git))) continue;
      const moved = await this.origin.advance(git, target, tip, commit);
      return moved ?? tip;
    }
    return tip;
  }

  private async state(): Promise<CloneState> {
    const state = await this.clone.readState();
    if (!state) throw new RouseError('conflict', `The checkout in ${this.clone.dir} was removed`);
    return state;
  }

  /** If someone else has pushed to the bead's branch, their commits are merged rather than replaced. */
  private async push(git: Git, state: CloneState, work: string): Promise<string> {
    let commit = work;
    let { pushed } = state;
    for (let tries = 0; pushed !== commit; tries++) {
      if (tries === MAX_PUSHES)
        throw new RouseError('unavailable', `Someone else keeps moving ${this.branch}`);
      pushed = await this.origin.advance(git, this.branch, pushed, commit);
      if (pushed && pushed !== commit)
        commit = await mergeRegardless(git, pushed, `Merge other work on ${this.branch}`);
    }
    await this.clone.writeState({ ...state, pushed });
    return commit;
  }

  /** Drops what a check wrote since the work was saved, and returns the commit that is checked out. */
  private async cleanTree(git: Git, { base, pushed }: CloneState): Promise<string> {
    if (this.saved === undefined) {
      // Commits that `save` has not seen could hold secrets.
      const known = pushed ? [`^${base}`, `^${pushed}`] : [`^${base}`];
      const unsaved = await git.text(['rev-list', '-1', '--no-merges', 'HEAD', ...known]);
      if (unsaved || (await git.text(['status', '--porcelain', '--untracked-files=normal']))) {
        throw new RouseError('conflict', `The work on ${this.branch} must be saved before it is merged`);
      }
      return (this.saved = await git.text(['rev-parse', 'HEAD']));
    }
    await git.text(['checkout', '-q', '-f', '-B', this.branch, this.saved]);
    await git.text([
      'clean',
      '-q',
      '-d',
      '-f',
      '-f',
      '-x',
      ...[...REBUILDABLE].map((name) => `--exclude=${name}`),
    ]);
    return this.saved;
  }
}

function union(...lists: string[][]): string[] {
  return [...new Set(lists.flat())].sort();
}
