import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { sha256 } from '../../../shared/support/ids.ts';
import type { Environment } from '../../../shared/support/spare-shells.ts';
import { isUrl } from '../../../shared/support/text.ts';
import { HOUR } from '../../../shared/support/time.ts';
import { refOnForge } from './branch-names.ts';
import { fetchInto } from './fetch.ts';
import { readIfThere, writeGitDir, type GitFiles } from './git-dir.ts';
import { Git, identityOf } from './git.ts';
import { LocalOrigin } from './local-origin.ts';
import { findLocalRepo, type LocalRepo } from './local-repo.ts';
import { resolveAll, type Origin, type Source } from './origin.ts';
import { RemoteOrigin } from './remote-origin.ts';
import { UserSettings, type Setting } from './user-settings.ts';

/** The folder of `workDir` that holds a store and a pool of workspaces for each repository. */
export const REPOSITORIES = 'repositories';

/** Folders of `.git` in which git-crypt and transcrypt keep their keys and helpers. */
const FILTER_FOLDERS = ['git-crypt', 'crypt'];

const TRUNKS = ['HEAD', 'main', 'master', 'develop'];

export interface RepositoryOptions {
  /** Rouse's folder for one project on this host. */
  workDir: string;
  /** A local path or a URL. */
  repo: string;
  /** With `pr`, a URL is known to be a forge's. */
  deliver?: 'branch' | 'pr';
  /** The user's environment. */
  env?: Environment;
  /** The path is a folder in `.git/modules`. */
  isModule?: boolean;
}

export function shortHash(value: unknown): string {
  return sha256(JSON.stringify(value)).slice(0, 12);
}

/** The path of a repository on this host. Undefined for any other. */
export function localPathOf(repo: string): string | undefined {
  return repo.startsWith('file://') ? fileURLToPath(repo) : isUrl(repo) ? undefined : resolve(repo);
}

/** Holds a repository's store and its pools. */
export function repositoryDirOf(workDir: string, repo: string): string {
  return join(workDir, REPOSITORIES, shortHash(localPathOf(repo) ?? repo));
}

/** What a git folder must hold in order to treat files as the user's own does. */
function filesOf({ commonDir, gitDir }: LocalRepo): GitFiles {
  const ofFilters = [commonDir, gitDir].flatMap((dir) =>
    FILTER_FOLDERS.filter((folder) => existsSync(join(dir, folder))).flatMap((folder) =>
      readdirSync(join(dir, folder), { recursive: true, encoding: 'utf8' }).map((name) => [
        dir,
        join(folder, name),
      ]),
    ),
  );
  const places = [
    ...['shallow', 'info/exclude', 'info/attributes'].map((path) => [commonDir, path]),
    [gitDir, 'info/sparse-checkout'],
    ...ofFilters,
  ];
  return Object.fromEntries(
    places.flatMap(([dir = '', path = '']) => {
      const content = readIfThere(join(dir, path));
      return content ? [[path, content]] : [];
    }),
  );
}

/**
 * A user's repository, and Rouse's private store beside it. The store sees all of a local repository's
 * commits, and keeps what was fetched from a URL. Opening one reads the user's settings afresh.
 */
export class Repository {
  /** Runs in the store, as `rouse`, with the user's settings and remotes. It has no work tree. */
  readonly git: Git;
  /** Where checkouts find LFS content. */
  readonly lfsDir: string;
  /** See `filesOf`. */
  readonly files: GitFiles;
  readonly objectFormat: string;
  readonly #origin: Origin;

  private constructor(
    readonly options: RepositoryOptions,
    /** Holds the store and the pool. */
    readonly dir: string,
    readonly settings: UserSettings,
    readonly local?: LocalRepo,
  ) {
    const store = join(dir, 'store');
    const storage = local && settings.get('lfs.storage');
    const usersLfsDir = local && resolve(local.commonDir, storage ?? 'lfs');
    // git-lfs borrows from the `lfs` folder beside an alternate, but from no other.
    this.lfsDir = (storage && usersLfsDir) || join(store, 'lfs');
    this.files = local ? filesOf(local) : {};
    this.objectFormat = local?.objectFormat ?? 'sha1';
    writeGitDir(store, {
      objectFormat: this.objectFormat,
      alternates: this.objectDirs.slice(1),
      settings: [['core.bare', 'true']],
      files: { HEAD: 'ref: refs/heads/none\n', ...(local && { shallow: this.files.shallow }) },
    });
    // Every setting comes through the environment, which keeps logins off the disk.
    const env = {
      GIT_DIR: store,
      GIT_CONFIG_COUNT: '0',
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_CONFIG_NOSYSTEM: '1',
    };
    this.git = Git.in(store, options.env)
      .with({ env: { ...env, ...identityOf('rouse') } })
      .configured([...settings.forRouse(local?.top ?? dir), ['lfs.storage', this.lfsDir]]);
    this.#origin =
      local && usersLfsDir
        ? new LocalOrigin(local, usersLfsDir)
        : new RemoteOrigin(
            options.repo,
            this.git,
            this.lfsDir,
            'origin',
            options.deliver === 'pr' ? refOnForge : undefined,
          );
  }

  static async open(options: RepositoryOptions): Promise<Repository> {
    const { workDir, repo, env = process.env, isModule } = options;
    const path = localPathOf(repo);
    const dir = repositoryDirOf(workDir, repo);
    const local = path === undefined ? undefined : await findLocalRepo(path, env, isModule);
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    const outside = Git.in(dir, env).with({ env: { GIT_DIR: '/dev/null' } });
    const remote: Setting[] = local ? [] : [['remote.origin.url', repo]];
    return new Repository(options, dir, await UserSettings.read(local?.git ?? outside, remote), local);
  }

  /** The store's objects, and then the user's. */
  get objectDirs(): [string, ...string[]] {
    return [join(this.dir, 'store/objects'), ...(this.local ? [join(this.local.commonDir, 'objects')] : [])];
  }

  /** The tips of those branches that exist, with their commits available in the store. */
  tips(branches: string[]): Promise<(string | undefined)[]> {
    return this.#origin.tips(branches);
  }

  /** Throws `CheckedOut` for a branch that the user has checked out. */
  requireMovable(branch: string): Promise<void> {
    return this.#origin.requireMovable(branch);
  }

  /** The user's HEAD. Undefined in a repository with no commits. */
  head(): Promise<string | undefined> {
    return this.#origin.head();
  }

  /** Fetches from one of the user's remotes into the store's refs. The user's repository is not written. */
  fetch(remote: string, refspecs: string[]): Promise<void> {
    return fetchInto(this.git, remote, refspecs);
  }

  /** Like `fetch`, for one ref. Returns its commit. */
  async fetchRef(remote: string, ref: string): Promise<string> {
    const copy = `refs/remotes/${remote}/${ref.replace(/^refs\/(?:heads\/)?/, '')}`;
    await this.fetch(remote, [`+${ref}:${copy}`]);
    return (await resolveAll(this.git, [copy]))[0] as string;
  }

  /** The tags and the remotes' trunks, which version and lint tools ask for, as a `packed-refs` file. */
  async landmarks(): Promise<string> {
    const refs = this.settings.remotes.flatMap(([name]) =>
      TRUNKS.map((trunk) => `refs/remotes/${name}/${trunk}`),
    );
    const [tags, commits] = await Promise.all([
      this.#origin.tags(),
      refs.length > 0 ? resolveAll(this.local?.git ?? this.git, refs) : [],
    ]);
    const trunks = commits.flatMap((commit, index) => (commit ? `${commit} ${refs[index]}\n` : []));
    return trunks.join('') + (tags && `${tags}\n`);
  }

  /** The same commit on every host, so that beads which start from nothing share a history. */
  async emptyRoot(): Promise<string> {
    const date = '2000-01-01T00:00:00Z';
    const git = this.git.with({ env: { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date } });
    return git.text(['commit-tree', '-m', 'Start from nothing', await git.text(['mktree'])]);
  }

  /**
   * Moves the user's branch to `commit`, with its LFS content, if the branch is still at `expected`.
   * Returns where the branch is afterwards. Throws `CheckedOut` rather than move a checked-out branch.
   */
  async advance(
    branch: string,
    expected: string | undefined,
    commit: string,
    source: Source = { git: this.git, lfsDirs: [this.lfsDir] },
  ): Promise<string | undefined> {
    try {
      await this.#origin.publish({ branch, expected, commit }, source);
      return commit;
    } catch (error) {
      const [tip] = await this.tips([branch]);
      if (tip === expected) throw error;
      return tip;
    }
  }

  /** At most once an hour, lets git pack the store and drop what nothing has used for a day. */
  async collectGarbage(): Promise<void> {
    const stamp = join(this.dir, 'collected');
    const last = statSync(stamp, { throwIfNoEntry: false })?.mtimeMs;
    if (last !== undefined && Math.abs(Date.now() - last) < HOUR) return;
    writeFileSync(stamp, '');
    // A URL's whole history is in the store, and is worth repacking only when git thinks so.
    const when = this.local ? [] : ['--auto'];
    if (last !== undefined)
      await this.git.attempt(['-c', 'gc.auto=6700', 'gc', '-q', '--prune=1.day.ago', ...when]);
  }
}
