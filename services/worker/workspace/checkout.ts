import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { ForgeFields } from '../../../shared/config/forge-fields.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { refuseCopiedToken } from '../forge/token.ts';
import type { Git } from '../git/git.ts';
import { hasRealParents, isFolder, toRaw } from '../git/raw-path.ts';
import { shortHash, type Repository } from '../git/repository.ts';
import type { Masker } from '../process/mask.ts';
import { findCopies, placeCopies, removeCopies, secretsInCopies } from './copies.ts';
import type { Exec, Place, Verdict } from './exec.ts';
import { poolOf, Slot, type WorkspaceEntry } from './pool.ts';
import { sameSetupInputs } from './setup-inputs.ts';
import { Snapshot } from './snapshot.ts';
import { writeVisibleGit } from './visible-git.ts';
import { WorkTree } from './work-tree.ts';

export interface CheckoutOptions {
  repository: Repository;
  entry: WorkspaceEntry & ForgeFields;
  exec: Exec;
  /** Learns the secrets in copied files. */
  masker: Masker;
  /** Stops git while it fills the workspace. It never stops the saving of work. */
  signal?: AbortSignal;
}

export interface Prepared {
  /** Set if `setup` had to run, whether or not it passed. */
  setup?: Verdict;
}

/** Files that were written under other filters, keys or sparse patterns cannot be reused. */
function fingerprintOf({ settings, files }: Repository): string {
  const shaping = Object.entries(files).filter(([path]) => path !== 'shallow' && path !== 'info/exclude');
  return shortHash([settings.forWorkTree, shaping]);
}

/** A warm workspace: exactly one commit, plus what `setup` made and what `copy` names. */
export class Checkout implements Place {
  /** The top of the work tree. */
  readonly dir: string;
  /** Where programs run. */
  readonly cwd: string;
  tree: WorkTree;
  /** The paths of the copied files that it holds. */
  copies: string[] = [];
  #snapshot: Snapshot | undefined;
  #wantedCopies: Promise<string[]> | undefined;

  constructor(
    readonly options: CheckoutOptions,
    readonly slot: Slot,
  ) {
    this.dir = slot.dir;
    this.cwd = join(slot.dir, options.entry.cwd ?? '');
    this.tree = this.#newTree();
  }

  /** Takes a free workspace for checks, or makes one. It must be released, and holds nothing useful until `moveTo`. */
  static forCheck(options: CheckoutOptions): Checkout {
    return new Checkout(options, Slot.acquire(poolOf(options.repository.dir, 'checks', options.entry)));
  }

  /** Runs in the workspace with the repository's attributes. What it commits is in the store. */
  get git(): Git {
    return this.tree.git;
  }

  /** Puts the workspace at a commit, whatever was done in it before. A failed `setup` is a result. */
  async moveTo(commit: string): Promise<Prepared> {
    await this.putBack(commit);
    const prepared = await this.prepare(commit);
    await writeVisibleGit(this.tree, { head: commit, hidden: await this.hidden() });
    return prepared;
  }

  /** Like `moveTo`, for the commit's files alone: enough for a merge, and with no `setup`. */
  async putBack(commit: string): Promise<void> {
    const { slot } = this;
    const fingerprint = fingerprintOf(this.options.repository);
    const isWarm = slot.state.fingerprint === fingerprint && isFolder(this.dir);
    // A crash from here on leaves a workspace that the next holder makes anew.
    slot.update({ fingerprint: undefined, work: undefined });
    const reused =
      isWarm &&
      (await this.#fill(commit).then(
        () => true,
        () => false,
      ));
    if (!reused) {
      this.options.signal?.throwIfAborted();
      await slot.empty();
      [this.tree, this.#snapshot] = [this.#newTree(), undefined];
      mkdirSync(this.dir);
      await this.#fill(commit);
    }
    slot.update({ fingerprint });
  }

  /** Adds the copied files, and runs `setup` if its inputs have changed. `commit` is the one that is checked out. */
  async prepare(commit: string): Promise<Prepared> {
    const { entry, repository } = this.options;
    const { setupAt } = this.slot.state;
    const isCurrent =
      !entry.setup || (setupAt && (await sameSetupInputs(repository.git, entry, setupAt, commit)));
    const setup = isCurrent ? undefined : await this.#runSetup(entry.setup ?? [], commit);
    await this.placeCopies();
    return { setup };
  }

  async placeCopies(): Promise<void> {
    const { repository, entry, masker } = this.options;
    if (entry.cwd && !hasRealParents(this.dir, toRaw(`${entry.cwd}/.`)))
      throw new RouseError(
        'unavailable',
        `"cwd" is ${entry.cwd}, but the repository has no such folder at this commit.`,
      );
    this.#wantedCopies ??= findCopies(repository, entry.copy).then((paths) => {
      refuseCopiedToken(repository, paths, entry);
      masker.add(secretsInCopies(repository, paths));
      return paths;
    });
    this.copies.push(...(await placeCopies(repository, await this.#wantedCopies, this.dir)));
  }

  async snapshot(): Promise<Snapshot> {
    return (this.#snapshot ??= await Snapshot.load(this.slot.root, this.dir));
  }

  /** The raw paths of what Rouse has added to the commit's files. */
  async hidden(): Promise<string[]> {
    return [...(await this.snapshot()).roots, ...this.copies.map(toRaw)];
  }

  /** Gives the workspace back. No copied file waits in it for its next use. */
  async release(): Promise<void> {
    try {
      if (this.slot.isHeld && !this.slot.holdsWork) await removeCopies(this.dir, this.copies.splice(0));
    } finally {
      this.slot.release();
    }
    void this.options.repository.collectGarbage().catch(() => undefined);
  }

  #newTree(): WorkTree {
    return new WorkTree(this.options.repository, this.dir, this.slot.root, this.options.signal);
  }

  async #fill(commit: string): Promise<void> {
    const snapshot = await this.snapshot();
    const { tree } = this;
    await tree.renewGitDir(commit);
    const missing = await tree.sweep(snapshot.roots);
    this.copies = [];
    await snapshot.restore();
    const before = await tree.submodulePaths();
    await tree.checkOut(commit, missing);
    // git leaves the files of a submodule that is gone.
    const after = await tree.submodulePaths();
    if (before.some((path) => !after.includes(path))) await this.#fill(commit);
  }

  /** Starts from the commit's files alone, so that nothing is left of an earlier `setup` on other inputs. */
  async #runSetup(command: string[], commit: string): Promise<Verdict> {
    const { slot, dir } = this;
    const { fingerprint } = slot.state;
    slot.update({ fingerprint: undefined, setupAt: undefined });
    this.#snapshot = await Snapshot.take(slot.root, dir, []);
    await this.#fill(commit);
    await this.placeCopies();
    await writeVisibleGit(this.tree, { head: commit, hidden: await this.hidden() });
    const verdict = await this.options.exec(command, this);

    await removeCopies(this.dir, this.copies.splice(0));
    // What it did to tracked files and to `.git` is undone: it would pass for an agent's work.
    const gitDirs = ['.git', ...(await this.tree.submodulePaths()).map((path) => `${path}/.git`)];
    this.#snapshot = await Snapshot.take(slot.root, dir, (await this.tree.inspect(gitDirs)).strays);
    await this.#fill(commit);
    slot.update({ fingerprint, setupAt: verdict.passed ? commit : undefined });
    return verdict;
  }
}
