import { existsSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { unique } from '../../../shared/support/lists.ts';
import { checkFilters } from '../git/filters.ts';
import { writeGitDir, writeGitFiles } from '../git/git-dir.ts';
import type { Git } from '../git/git.ts';
import { IndexListing } from '../git/index-listing.ts';
import { fromRaw, hasRealParents, makeRealParents, rawRecords, statsOf, under } from '../git/raw-path.ts';
import { shortHash, type Repository } from '../git/repository.ts';
import {
  declaredSubmodules,
  isWanted,
  openSubmodule,
  provideCommit,
  type Declared,
} from '../git/submodules.ts';
import { Contents, removeAll, type Inspection } from './sweep.ts';

export interface Submodule {
  /** A raw path. */
  path: string;
  commit: string;
  declared?: Declared;
  /** Undefined if its folder is left empty, as in the user's own checkout. */
  tree?: WorkTree;
}

/**
 * A folder of checked-out files. Rouse's git works on it from a git folder of its own, outside it. The
 * `.git` inside is for the programs that run there: it is written anew for each, and never trusted.
 */
export class WorkTree {
  /** Runs on this tree, and writes its objects to the store. */
  readonly git: Git;
  readonly gitDir: string;
  /** Describes the files as git wrote them. */
  readonly index: string;
  #listing: Promise<IndexListing> | undefined;
  #submodules: Promise<Submodule[]> | undefined;
  readonly #children = new Map<string, Promise<WorkTree>>();

  /** `home` is a folder that no agent can write. */
  constructor(
    readonly repository: Repository,
    readonly dir: string,
    readonly home: string,
    private readonly signal?: AbortSignal,
  ) {
    this.gitDir = join(home, 'git');
    this.index = join(this.gitDir, 'index');
    const env = { GIT_DIR: this.gitDir, GIT_WORK_TREE: dir, GIT_OBJECT_DIRECTORY: repository.objectDirs[0] };
    this.git = repository.git.with({ cwd: dir, env, signal });
  }

  /** Makes Rouse's git folder anew, but for the index. */
  async renewGitDir(head: string): Promise<void> {
    const { objectFormat, objectDirs, files } = this.repository;
    this.#listing = this.#submodules = undefined;
    mkdirSync(this.gitDir, { recursive: true });
    await removeAll(
      this.gitDir,
      readdirSync(this.gitDir, 'latin1').filter((name) => name !== 'index'),
    );
    writeGitDir(this.gitDir, {
      objectFormat,
      alternates: objectDirs,
      settings: [],
      files: { ...files, HEAD: `${head}\n` },
    });
  }

  /**
   * Removes all but `kept` and the files that are still as git wrote them. Returns the raw paths of the tracked
   * files that are missing now, if it can be sure of them.
   */
  async sweep(kept: string[]): Promise<string[] | undefined> {
    const isNew = !existsSync(this.index);
    const [found, seenByGit] = await Promise.all([this.inspect(kept), this.#touched()]);
    const touched = unique([...found.touched, ...seenByGit]);
    await removeAll(this.dir, found.strays);
    await removeAll(
      this.dir,
      touched.filter((path) => hasRealParents(this.dir, path)),
    );
    return isNew || found.isDoubtful ? undefined : touched;
  }

  /** Compares the tree with what git tracks, and with the raw paths that are `kept`. */
  async inspect(kept: string[]): Promise<Inspection> {
    const contents = new Contents();
    for (const [prefix, tree] of await this.#trees()) {
      contents.addTracked(prefix, (await tree.#list()).files(), statSync(tree.index).mtimeMs);
      for (const { path } of await tree.submodules()) contents.addFolder(prefix + path);
    }
    for (const path of kept) contents.addWhole(path);
    return contents.inspect(this.dir, statSync(this.gitDir).mode);
  }

  /** Makes the tracked files those of the commit. `missing`, from `sweep`, spares git a second look at every file. */
  async checkOut(commit: string, missing?: string[]): Promise<void> {
    writeGitFiles(this.gitDir, { HEAD: `${commit}\n` });
    if (!missing || !(await this.#update(commit, missing)))
      await this.git.text(['read-tree', '--reset', '-u', commit]);
    await this.followIndex();
  }

  /** False if it takes more, as after a conflict, or where a missing file is not in the commit. */
  async #update(commit: string, missing: string[]): Promise<boolean> {
    if (!(await this.git.attempt(['read-tree', '-m', '-u', commit])).ok) return false;
    const unchanged = missing.filter(
      (path) => !hasRealParents(this.dir, path) || !statsOf(under(this.dir, path)),
    );
    return (
      unchanged.length === 0 ||
      (await this.git.attempt(['checkout-index', '-u', '-z', '--stdin'], rawRecords(unchanged))).ok
    );
  }

  /** Brings submodules in line with the index, after git has changed it. */
  async followIndex(): Promise<void> {
    this.#listing = this.#submodules = undefined;
    checkFilters(this.repository, this.dir, (await this.#list()).attributeFiles());
    for (const { path, commit, tree } of await this.submodules()) {
      if (!tree) continue;
      await provideCommit(tree.repository, commit);
      makeRealParents(this.dir, `${path}/.git`);
      await tree.renewGitDir(commit);
      await tree.checkOut(commit);
    }
  }

  submodules(): Promise<Submodule[]> {
    return (this.#submodules ??= this.#findSubmodules());
  }

  /** The raw paths of the submodules at any depth, whether or not they are checked out. */
  async submodulePaths(): Promise<string[]> {
    const lists = (await this.#trees()).map(async ([prefix, tree]) =>
      (await tree.submodules()).map(({ path }) => prefix + path),
    );
    return (await Promise.all(lists)).flat();
  }

  /** A tree for the submodule at a raw path. */
  child(path: string, declared: Declared): Promise<WorkTree> {
    const key = shortHash([path, declared.name, declared.url]);
    const [dir, home] = [join(this.dir, fromRaw(path)), join(this.home, 'modules', key)];
    const child =
      this.#children.get(key) ??
      openSubmodule(this.repository, declared).then(
        (repository) => new WorkTree(repository, dir, home, this.signal),
      );
    this.#children.set(key, child);
    return child;
  }

  #list(): Promise<IndexListing> {
    return (this.#listing ??= IndexListing.read(this.git, this.index));
  }

  /** This tree and those in it that git has written, each with the start of its raw paths. */
  async #trees(prefix = ''): Promise<[string, WorkTree][]> {
    if (!existsSync(this.index)) return [];
    const trees: [string, WorkTree][] = [[prefix, this]];
    for (const { path, tree } of await this.submodules())
      if (tree && hasRealParents(this.dir, `${path}/.git`))
        trees.push(...(await tree.#trees(`${prefix}${path}/`)));
    return trees;
  }

  /** This compares only what `stat` says, so it also finds a change that a filter would hide. */
  async #touched(): Promise<string[]> {
    if (!existsSync(this.index)) return [];
    const args = ['diff-files', '-z', '--name-only', '--ignore-submodules=all'];
    const [touched, [, ...inner]] = await Promise.all([this.git.rawList(args), this.#trees()]);
    for (const [prefix, tree] of inner)
      for (const path of await tree.git.rawList(args)) touched.push(prefix + path);
    return touched;
  }

  async #findSubmodules(): Promise<Submodule[]> {
    const gitlinks = (await this.#list()).gitlinks();
    const declarations =
      gitlinks.size > 0 ? await declaredSubmodules(this.git, '--blob=:.gitmodules') : undefined;
    const submodules: Submodule[] = [];
    for (const [path, commit] of gitlinks) {
      const declared = declarations?.get(path);
      const tree =
        declared && isWanted(this.repository, declared) ? await this.child(path, declared) : undefined;
      submodules.push({ path, commit, declared, tree });
    }
    return submodules;
  }
}
