import { join } from 'node:path';
import { RouseError } from '../../../shared/support/errors.ts';
import { importCommits, readAgentRefs, type AgentRefs } from '../git/agent-git.ts';
import { commitIfChanged, commitWork, mergeInto, type Start } from '../git/commit-work.ts';
import { changedFiles, diffOfWork, mayAddMarkers } from '../git/diff.ts';
import { filesWithMarkers } from '../git/merge.ts';
import { resolveAll } from '../git/origin.ts';
import { fromRaw, isFolder, isWithin, toRaw } from '../git/raw-path.ts';
import { scrub } from '../git/scrub.ts';
import type { Masker } from '../process/mask.ts';
import { Draft, type Staged } from './draft.ts';
import type { Exec, Verdict } from './exec.ts';
import { handwrittenFiles, type Leftovers } from './handwritten.ts';
import { runHook } from './hook.ts';
import type { Snapshot } from './snapshot.ts';
import { writeVisibleGit } from './visible-git.ts';
import type { WorkTree } from './work-tree.ts';

const MAX_PUSHES = 5;
const NO_REFS: AgentRefs = { merging: [], branches: new Map(), stashes: [] };

export interface BeadWorkOptions {
  tree: WorkTree;
  start: Start;
  actor: string;
  masker: Masker;
  /** The paths of the copied files. */
  copies: string[];
  snapshot: Snapshot;
  hook?: { file: string; exec: Exec };
}

/** A bead's change is the difference between `base` and `commit`, and nothing else. */
export interface Committed {
  commit: string;
  base: string;
  changed: boolean;
  files: string[];
  /** The files that still hold conflict markers. */
  markers: string[];
  /** Masked, and cut if it is long. */
  diff: string;
  /** A file held a secret, which now reads `[masked NAME]`. */
  masked: boolean;
  /** The submodules with work that no commit of this repository can hold. */
  submodules: string[];
  /** Set if the pre-commit hook ran. */
  hook?: Verdict;
}

/** Saves what an agent left in a work tree: first `commit`, and then `push`. */
export class BeadWork {
  readonly #draft: Draft;
  readonly #copies: Set<string>;
  readonly #fromSetup: ReturnType<Snapshot['index']>;
  #leftOut: string[] = [];

  constructor(private readonly options: BeadWorkOptions) {
    const { tree, start, actor, copies, snapshot } = options;
    const roots = new Set(snapshot.roots);
    this.#copies = new Set(copies.map(toRaw));
    const lookUp = snapshot.index();
    this.#fromSetup = (path) => (isWithin(roots, path) ? lookUp(path) : undefined);
    this.#draft = new Draft(tree, start.head, actor, {
      isCopy: (path) => this.#copies.has(path),
      isFromSetup: (path) => this.#fromSetup(path) !== undefined,
    });
  }

  /** Commits the files and the agent's own commits, without secrets. `hooks`: the entry's hook runs, if it has one. */
  async commit(message: string, { hooks = false } = {}): Promise<Committed> {
    const { tree, start, masker } = this.options;
    const { git, agentGitDir, lfsDirs } = this.#draft;
    const { base } = start;
    if (!isFolder(tree.dir)) throw new RouseError('conflict', `The workspace ${tree.dir} was removed.`);
    const known = [base, start.head, start.pushed ?? base];
    const refs = readAgentRefs(agentGitDir);
    const commits = [refs.head ?? base, ...refs.merging, ...refs.branches.values(), ...refs.stashes];
    const [readable, first] = await Promise.all([
      importCommits(git, agentGitDir, commits, known),
      this.#stage(),
    ]);
    let staged = first;
    let work = await commitWork(git, staged.tree, readable ? refs : NO_REFS, start, masker.text(message));

    let hook: Verdict | undefined;
    // Formatters mend the files and then fail, so a hook that changed something gets a second try.
    for (
      let tries = 0;
      hooks && this.options.hook && tries < 2 && !(await this.#sameFiles(base, work));
      tries++
    ) {
      const before = work;
      hook = await this.#runHook(this.options.hook);
      staged = await this.#stage();
      work = await commitIfChanged(git, staged.tree, [work], "Apply the pre-commit hook's changes");
      if (hook.passed || work === before) break;
    }

    const scrubbing = { git, lfsDirs, base, masker, forbidden: this.#copies };
    const commit = known.includes(work)
      ? work
      : await scrub(scrubbing, [work, ...known.map((id) => `^${id}`)]);
    const masked = !(await this.#sameFiles(work, commit));
    return { ...(await this.#describe(commit)), masked, submodules: staged.submodules.map(fromRaw), hook };
  }

  /**
   * Moves the bead's branch to the commit, unless there is no work. If someone else has pushed to the
   * branch, their commits are merged rather than replaced, and the result names that merge.
   */
  async push(committed: Committed, branch = this.options.start.branch): Promise<Committed> {
    const { tree, start } = this.options;
    const { base } = start;
    let pushed = branch === start.branch ? start.pushed : undefined;
    const { git, lfsDirs } = this.#draft;
    let { commit } = committed;
    for (let tries = 0; commit !== base && commit !== pushed; tries++) {
      if (tries === MAX_PUSHES) throw new RouseError('unavailable', `Someone else keeps moving ${branch}`);
      pushed = await tree.repository.advance(branch, pushed, commit, { git, lfsDirs, base });
      if (pushed && pushed !== commit)
        commit = await mergeInto(git, commit, pushed, `Merge other work on ${branch}`);
    }
    return commit === committed.commit ? committed : { ...committed, ...(await this.#describe(commit)) };
  }

  /** What the last `commit` left out, apart from the copied files and what `setup` made. */
  leftovers(): Promise<Leftovers> {
    const isRouses = (path: string): boolean => this.#copies.has(path) || this.#fromSetup(path) === 'same';
    return handwrittenFiles(this.options.tree.dir, this.#leftOut, {
      isRouses,
      setupRoots: new Set(this.options.snapshot.roots),
    });
  }

  async #stage(): Promise<Staged> {
    const staged = await this.#draft.stage();
    this.#leftOut = staged.leftOut;
    return staged;
  }

  async #sameFiles(one: string, other: string): Promise<boolean> {
    if (one === other) return true;
    return new Set(await resolveAll(this.#draft.git, [`${one}^{tree}`, `${other}^{tree}`])).size === 1;
  }

  async #describe(commit: string): Promise<Omit<Committed, 'masked' | 'submodules'>> {
    const { git } = this.#draft;
    const { start, masker } = this.options;
    const { base } = start;
    if (commit === base) return { commit, base, changed: false, files: [], markers: [], diff: '' };
    const [diff, files] = await Promise.all([
      diffOfWork(git, base, commit, masker),
      changedFiles(git, base, commit),
    ]);
    const markers = mayAddMarkers(diff) ? await filesWithMarkers(git, base, commit) : [];
    return { commit, base, changed: diff !== '', files, markers, diff };
  }

  async #runHook({ file, exec }: NonNullable<BeadWorkOptions['hook']>): Promise<Verdict> {
    const { tree, start, actor, snapshot } = this.options;
    this.#draft.setAgentGitAside();
    await writeVisibleGit(tree, {
      head: start.base,
      branch: start.branch,
      actor,
      hidden: [...snapshot.roots, ...this.#copies],
      staged: { index: this.#draft.index, objects: join(tree.gitDir, 'objects') },
    });
    // A run that is stopped during its hook still has its work saved.
    return runHook(exec, file, tree).catch(() => ({ passed: false, how: 'was stopped', output: '' }));
  }
}
