import { existsSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { chunks } from '../../../shared/support/lists.ts';
import { readAgentRefs } from '../git/agent-git.ts';
import { identityOf, type Git } from '../git/git.ts';
import { resolveAll, type Source } from '../git/origin.ts';
import { hasRealParents, isFolder, isRegularFile, rawRecords, statsOf, under } from '../git/raw-path.ts';
import { declaredSubmodules, provideCommit } from '../git/submodules.ts';
import { copyIndex } from './visible-git.ts';
import type { Submodule, WorkTree } from './work-tree.ts';

const STATUS = [
  'status',
  '--porcelain',
  '-z',
  '--no-renames',
  '--untracked-files=all',
  '--ignored=matching',
  '--ignore-submodules=all',
];

/** Questions about a raw path that git does not track. */
export interface Exclusions {
  /** It is never committed. */
  isCopy(path: string): boolean;
  /** It is committed only if the agent has added it by name. */
  isFromSetup(path: string): boolean;
}

export interface Staged {
  tree: string;
  /** Raw paths of files, and of folders with a `/` at the end, that the tree leaves out. */
  leftOut: string[];
  /** Raw paths of the submodules with files or commits that exist nowhere else. */
  submodules: string[];
}

/**
 * The commit that is being made of a work tree. Its objects and LFS content stay in the workspace's own
 * git folder until they are pushed, so that what a scrub takes out reaches neither the store nor the user.
 */
export class Draft implements Source {
  readonly git: Git;
  readonly index: string;
  readonly lfsDirs: string[];

  constructor(
    private readonly tree: WorkTree,
    /** The commit that was checked out. */
    private readonly head: string,
    actor: string,
    private readonly exclusions: Exclusions,
  ) {
    const { gitDir, dir, repository } = tree;
    this.index = join(gitDir, 'draft-index');
    const env = { GIT_DIR: gitDir, GIT_WORK_TREE: dir, GIT_INDEX_FILE: this.index, GIT_OPTIONAL_LOCKS: '0' };
    // With no signal, since a cancelled run's work is saved too.
    this.git = repository.git
      .with({ cwd: dir, env: { ...env, ...identityOf(actor) } })
      .configured([['lfs.storage', join(gitDir, 'lfs')]]);
    this.lfsDirs = [
      join(gitDir, 'lfs'),
      join(dir, '.git/lfs'),
      join(this.#asideDir, 'lfs'),
      repository.lfsDir,
    ];
  }

  /** The `.git` as the agent left it. */
  get agentGitDir(): string {
    return existsSync(this.#asideDir) ? this.#asideDir : join(this.tree.dir, '.git');
  }

  get #asideDir(): string {
    return join(this.tree.gitDir, 'agent.git');
  }

  /** Keeps the agent's `.git` safe from the one that is written for a hook. */
  setAgentGitAside(): void {
    if (isFolder(this.agentGitDir)) renameSync(this.agentGitDir, this.#asideDir);
  }

  /** Records the files as they are now. */
  async stage(): Promise<Staged> {
    rmSync(`${this.index}.lock`, { force: true });
    rmSync(this.index, { force: true });
    copyIndex(this.tree.index, this.index);
    const removed = await this.#followAgentsIndex();
    const [leftOut, submodules] = [await this.#stageFiles(), await this.#stageSubmodules(removed)];
    return { tree: await this.git.text(['write-tree']), leftOut, submodules };
  }

  async #update(options: string[], records: string[]): Promise<void> {
    if (records.length > 0) await this.git.text(['update-index', '-z', ...options], rawRecords(records));
  }

  #remove(paths: string[]): Promise<void> {
    return this.#update(['--force-remove', '--stdin'], paths);
  }

  #add(paths: string[]): Promise<void> {
    return this.#update(['--add', '--remove', '--replace', '--stdin'], paths);
  }

  #point(submodules: Pick<Submodule, 'path' | 'commit'>[]): Promise<void> {
    return this.#update(
      ['--index-info'],
      submodules.map(({ path, commit }) => `160000 ${commit}\t${path}`),
    );
  }

  /**
   * Heeds `git add -f`, `git rm --cached` and `git submodule add`, which the files alone do not show.
   * Only names are taken from the agent's index: contents go through the user's filters. Returns what was removed.
   */
  async #followAgentsIndex(): Promise<Set<string>> {
    const { dir } = this.tree;
    const index = join(this.agentGitDir, 'index');
    const stats = statsOf(index);
    // `copyIndex` gave it a time in whole seconds, so this one was never rewritten.
    const untouched =
      stats?.mtimeMs === statsOf(this.index)?.mtimeMs && stats?.size === statsOf(this.index)?.size;
    if (!stats?.isFile() || untouched) return new Set();
    const compare = [
      'diff-index',
      '--cached',
      '-z',
      '--diff-filter=AD',
      '--no-renames',
      '--ignore-submodules=none',
      this.head,
    ];
    const records = await this.git
      .with({ env: { GIT_INDEX_FILE: index } })
      .rawList(compare)
      .catch(() => []);
    const changes = [...chunks(records, 2)].map(([summary = '', path = '']) => {
      const [, mode, , commit = '', status] = summary.split(' ');
      return { path, commit, kind: mode === '160000' ? 'submodule' : status };
    });
    const pathsOf = (wanted: string): string[] =>
      changes.flatMap(({ path, kind }) => (kind === wanted ? path : []));
    const isThere = (path: string): boolean =>
      hasRealParents(dir, path) && statsOf(under(dir, path))?.isDirectory() === false;
    await this.#remove(pathsOf('D'));
    await this.#add(pathsOf('A').filter((path) => isThere(path) && !this.exclusions.isCopy(path)));
    if (pathsOf('submodule').length > 0 && isRegularFile(join(dir, '.gitmodules'))) {
      const declared = await declaredSubmodules(this.git, '--file=.gitmodules');
      await this.#point(changes.filter(({ path, kind }) => kind === 'submodule' && declared.has(path)));
    }
    return new Set(pathsOf('D'));
  }

  /** Returns what it left out. */
  async #stageFiles(): Promise<string[]> {
    const { dir, gitDir } = this.tree;
    const [leftOut, gone, present]: [string[], string[], string[]] = [[], [], []];
    const isExcluded = (path: string): boolean =>
      this.exclusions.isCopy(path) || this.exclusions.isFromSetup(path);
    let uncovered = false;
    for (const record of await this.git.rawList(STATUS)) {
      const [code, path] = [record.slice(0, 2), record.slice(3)];
      const isNew = code === '??';
      if (code[1] === ' ') continue;
      if (code === '!!' || (isNew && isExcluded(path.replace(/\/$/, '')))) leftOut.push(path);
      else if (path.endsWith('/')) {
        // git would record a nested repository as a pointer to a commit that exists nowhere else.
        renameSync(under(dir, `${path}.git`), join(mkdtempSync(join(gitDir, 'nested-')), '.git'));
        uncovered = true;
      } else if (code === ' D') gone.push(path);
      else if (!isNew && isFolder(under(dir, path))) {
        gone.push(path);
        uncovered = true;
      } else present.push(path);
    }
    await this.#remove(gone);
    await this.#add(present);
    return uncovered ? this.#stageFiles() : leftOut;
  }

  /** Records each submodule's new commit, and returns those that hold work. */
  async #stageSubmodules(removed: Set<string>): Promise<string[]> {
    const withWork: string[] = [];
    for (const submodule of await this.tree.submodules()) {
      const { path } = submodule;
      if (removed.has(path) || !hasRealParents(this.tree.dir, `${path}/.git`)) continue;
      const commit = await commitOfSubmodule(this.tree, submodule, this.exclusions);
      if (commit === undefined) withWork.push(path);
      else await this.#point([{ path, commit }]);
    }
    return withWork;
  }
}

/** The commit of its own repository whose files a submodule's folder holds. Undefined if there is none. */
async function commitOfSubmodule(
  parent: WorkTree,
  submodule: Submodule,
  outer: Exclusions,
): Promise<string | undefined> {
  const { path, declared } = submodule;
  const exclusions: Exclusions = {
    isCopy: (inner) => outer.isCopy(`${path}/${inner}`),
    isFromSetup: (inner) => outer.isFromSetup(`${path}/${inner}`),
  };
  const names = readdirSync(under(parent.dir, path), 'latin1');
  if (names.every((name) => exclusions.isFromSetup(name) || exclusions.isCopy(name))) return submodule.commit;
  if (!declared) return undefined;
  try {
    const tree = await parent.child(path, declared);
    // `git submodule update` puts the `.git` of one that was empty inside that of the repository around it.
    const gitDirs = [join(tree.dir, '.git'), join(parent.dir, '.git/modules', declared.name)];
    const commit = readAgentRefs(gitDirs.find(isFolder) ?? '').head ?? submodule.commit;
    await provideCommit(tree.repository, commit);
    if (!submodule.tree) {
      await tree.renewGitDir(commit);
      await tree.git.text(['read-tree', commit]);
    }
    const staged = await new Draft(
      tree,
      submodule.tree ? submodule.commit : commit,
      'rouse',
      exclusions,
    ).stage();
    const [wanted] = await resolveAll(tree.repository.git, [`${commit}^{tree}`]);
    return staged.tree === wanted && staged.submodules.length === 0 ? commit : undefined;
  } catch {
    // Its commit is the agent's own, or its repository is out of reach.
    return undefined;
  }
}
