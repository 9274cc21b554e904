import { copyFileSync, existsSync, mkdirSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { checkFilters } from '../git/filters.ts';
import { writeGitDir, writeGitFiles, type GitFiles } from '../git/git-dir.ts';
import { identityOf, type Git } from '../git/git.ts';
import { fromRaw, hasRealParents, makeRealParents } from '../git/raw-path.ts';
import { shortHash, type Repository } from '../git/repository.ts';
import {
  declaredSubmodules,
  isWanted,
  openSubmodule,
  provideCommit,
  type Declared,
} from '../git/submodules.ts';
import { removeTree } from './files.ts';
import { Contents, removeAll } from './sweep.ts';

const GITLINK = '160000';

/** What the index holds, by raw paths. */
interface Listing {
  /** Without those that a sparse checkout leaves out. */
  files: string[];
  submodules: Submodule[];
}

export interface Submodule {
  path: string;
  commit: string;
  declared?: Declared;
  /** Undefined if its folder is left empty, as in the user's own checkout. */
  tree?: WorkTree;
}

/** What the `.git` in a work tree shows to the programs that run there. */
export interface View {
  head: string;
  branch?: string;
  /** The other side of a merge that is under way. */
  merging?: string;
  actor?: string;
  /** Raw paths that git is to ignore. */
  hidden?: string[];
  /** Another index than the checkout's, and the objects that it needs. */
  staged?: { index: string; objects: string };
}

/** An index's own time tells git which files may have changed unseen within the same second, so it is kept. */
export function copyIndex(from: string, to: string): void {
  copyFileSync(from, to);
  const seconds = Math.floor(statSync(from).mtimeMs / 1000);
  utimesSync(to, seconds, seconds);
}

/**
 * A folder of checked-out files. Rouse's git works on it from a git folder of its own, outside it. The
 * `.git` inside is for the programs that run there: it is written anew for each, and never trusted.
 */
export class WorkTree {
  /** Runs on this tree, and writes its objects to the store. */
  readonly git: Git;
  /** Its index describes the files as git wrote them. */
  readonly gitDir: string;
  #listing: Promise<Listing> | undefined;
  #tags: Promise<string> | undefined;
  readonly #children = new Map<string, Promise<WorkTree>>();

  /** `home` is a folder that no agent can write. */
  constructor(
    readonly repository: Repository,
    readonly dir: string,
    readonly home: string,
    private readonly signal?: AbortSignal,
  ) {
    this.gitDir = join(home, 'git');
    const env = { GIT_DIR: this.gitDir, GIT_WORK_TREE: dir, GIT_OBJECT_DIRECTORY: repository.objectDirs[0] };
    this.git = repository.git.with({ cwd: dir, env, signal });
  }

  get index(): string {
    return join(this.gitDir, 'index');
  }

  /** Makes Rouse's git folder anew, but for the index. */
  async renewGitDir(head: string): Promise<void> {
    const { objectFormat, objectDirs, files } = this.repository;
    mkdirSync(this.gitDir, { recursive: true });
    const contents = new Contents();
    contents.add('index');
    await removeAll(this.gitDir, await contents.strangersIn(this.gitDir, statSync(this.gitDir).mode));
    writeGitDir(this.gitDir, {
      objectFormat,
      alternates: objectDirs,
      settings: [],
      files: { ...files, HEAD: `${head}\n` },
    });
  }

  /** Lists what is in the tree besides `kept` and the files that are still as git wrote them. */
  async strangers(kept: Iterable<string> = []): Promise<string[]> {
    const contents = new Contents();
    for (const path of kept) contents.add(path);
    await this.#addIntact(contents, '');
    return contents.strangersIn(this.dir, statSync(this.gitDir).mode);
  }

  /** The raw paths of all that git tracks here, in submodules too. */
  async tracked(): Promise<string[]> {
    const { files, submodules } = await this.list();
    const inner = await Promise.all(
      submodules.map(async ({ path, tree }) =>
        ((await tree?.tracked()) ?? []).map((file) => `${path}/${file}`),
      ),
    );
    return [files, ...inner].flat();
  }

  /** Writes the commit's files where they are missing or differ, and removes those of the last commit. */
  async checkOut(commit: string): Promise<void> {
    writeGitFiles(this.gitDir, { HEAD: `${commit}\n` });
    await this.git.text(['read-tree', '--reset', '-u', commit]);
    await this.followIndex();
  }

  /** Brings submodules in line with the index, after git has changed it. */
  async followIndex(): Promise<void> {
    const before = (await this.#listing)?.submodules ?? [];
    this.forgetIndex();
    const { files, submodules } = await this.list();
    checkFilters(
      this.repository,
      this.dir,
      files.filter((path) => path.endsWith('.gitattributes')),
    );
    for (const { path, tree } of before) {
      if (!tree || submodules.some((other) => other.tree === tree)) continue;
      // git leaves the files of a submodule that is gone.
      const [left, now] = [await tree.tracked(), new Set(files)];
      await removeAll(
        this.dir,
        left
          .map((file) => `${path}/${file}`)
          .filter((file) => !now.has(file) && hasRealParents(this.dir, file)),
      );
    }
    for (const { path, commit, tree } of submodules) {
      if (!tree) continue;
      await provideCommit(tree.repository, commit);
      makeRealParents(this.dir, `${path}/.git`);
      await tree.renewGitDir(commit);
      await tree.checkOut(commit);
    }
  }

  /** For when git may have changed the index since it was listed. */
  forgetIndex(): void {
    this.#listing = undefined;
  }

  list(): Promise<Listing> {
    return (this.#listing ??= this.#readListing());
  }

  /** A tree for the submodule at a raw path, whether or not it is checked out. */
  child(path: string, declared: Declared): Promise<WorkTree> {
    const key = shortHash([path, declared.name, declared.url]);
    const open = async (): Promise<WorkTree> =>
      new WorkTree(
        await openSubmodule(this.repository, declared),
        join(this.dir, fromRaw(path)),
        join(this.home, 'modules', key),
        this.signal,
      );
    const child = this.#children.get(key) ?? open();
    this.#children.set(key, child);
    return child;
  }

  /** Writes the `.git` in the tree, and in each submodule. It has no remote, and none of the user's logins. */
  async show({ head, branch, merging, actor = 'rouse', hidden = [], staged }: View): Promise<void> {
    const { objectFormat, objectDirs, files, settings } = this.repository;
    const gitDir = join(this.dir, '.git');
    const [tags] = await Promise.all([(this.#tags ??= this.repository.tags()), removeTree(gitDir)]);
    const { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email } = identityOf(actor);
    const patterns = hidden
      .filter((path) => !path.includes('\n'))
      .map((path) => `\n/${path.replace(/[\\*?[ ]/g, '\\$&')}`);
    const refs: GitFiles = branch
      ? { HEAD: `ref: refs/heads/${branch}\n`, [`refs/heads/${branch}`]: `${head}\n` }
      : { HEAD: `${head}\n` };
    writeGitDir(gitDir, {
      objectFormat,
      alternates: [...(staged ? [staged.objects] : []), ...objectDirs],
      settings: [
        ...settings.forWorkTree,
        ['user.name', name],
        ['user.email', email],
        ['commit.gpgSign', 'false'],
        ['gc.auto', '0'],
      ],
      files: {
        ...files,
        ...refs,
        MERGE_HEAD: merging && `${merging}\n`,
        'packed-refs': tags ? `${tags}\n` : undefined,
        'info/exclude': Buffer.concat([
          Buffer.from(files['info/exclude'] ?? ''),
          Buffer.from(`${patterns.join('')}\n`, 'latin1'),
        ]),
      },
    });
    copyIndex(staged?.index ?? this.index, join(gitDir, 'index'));
    for (const { path, commit, tree } of (await this.list()).submodules) {
      const inside = hidden.flatMap((each) =>
        each.startsWith(`${path}/`) ? each.slice(path.length + 1) : [],
      );
      if (tree && hasRealParents(this.dir, `${path}/.git`))
        await tree.show({ head: commit, actor, hidden: inside });
    }
  }

  async #addIntact(contents: Contents, prefix: string): Promise<void> {
    if (!existsSync(this.index)) return;
    // This compares only what `stat` says, so it also finds a change that a filter would hide.
    const touched = ['diff-files', '-z', '--name-only', '--ignore-submodules=all'];
    const [{ files, submodules }, changed] = await Promise.all([this.list(), this.git.rawList(touched)]);
    contents.noteWrite(statSync(this.index).mtimeMs);
    const spoilt = new Set(changed);
    for (const path of files) if (!spoilt.has(path)) contents.add(prefix + path, true);
    for (const { path, tree } of submodules) {
      contents.addFolder(prefix + path);
      if (tree && hasRealParents(this.dir, `${path}/.git`))
        await tree.#addIntact(contents, `${prefix}${path}/`);
    }
  }

  async #readListing(): Promise<Listing> {
    const listing: Listing = { files: [], submodules: [] };
    for (const record of await this.git.rawList(['ls-files', '-z', '-t', '--stage'])) {
      if (record.startsWith('S')) continue;
      const path = record.slice(record.indexOf('\t') + 1);
      if (!record.startsWith(GITLINK, 2)) listing.files.push(path);
      else if (listing.submodules.at(-1)?.path !== path)
        listing.submodules.push({ path, commit: record.split(' ')[2] ?? '' });
    }
    if (listing.submodules.length === 0) return listing;
    const declarations = await declaredSubmodules(this.git, '--blob=:.gitmodules');
    for (const submodule of listing.submodules) {
      const declared = (submodule.declared = declarations.get(submodule.path));
      if (declared && isWanted(this.repository, declared))
        submodule.tree = await this.child(submodule.path, declared);
    }
    return listing;
  }
}
