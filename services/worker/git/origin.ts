import { realpath, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { RouseError } from '../../../shared/support/errors.ts';
import { isUrl, withoutCredentials } from '../../../shared/support/text.ts';
import { Git, gitFailure, SETTINGS, type Environment } from './git.ts';
import { handToOwner } from './ownership.ts';

export interface LocalRepo {
  /** The path that the user gave, whose HEAD may be a linked worktree's. */
  path: string;
  /** Where the refs and objects are. */
  gitDir: string;
  objectFormat: string;
  hasOtherOwner: boolean;
}

export interface Tip {
  commit: string;
  /** The user's worktree that has the branch checked out, if Rouse can see one. */
  worktree?: string;
}

export class CheckedOut extends RouseError {
  constructor(
    readonly branch: string,
    worktree: string,
  ) {
    super(
      'unavailable',
      `The branch ${branch} is checked out in ${withoutCredentials(worktree)}, and Rouse moves no branch that is ` +
        'checked out. Switch to another branch there, or run `git switch --detach`.',
    );
  }
}

/** The user's repository. A local one lends its objects to the clone; one at a URL is fetched from. */
export class Origin {
  private constructor(
    private readonly address: string,
    private readonly env: Environment,
    readonly local?: LocalRepo,
  ) {}

  static async locate(repo: string, env: Environment): Promise<Origin> {
    if (isUrl(repo) && !repo.startsWith('file://')) return new Origin(repo, env);
    const path = repo.startsWith('file://') ? fileURLToPath(repo) : resolve(repo);
    const isFolder = (await stat(path).catch(() => undefined))?.isDirectory();
    const found =
      isFolder &&
      (await new Git(path, env).attempt(['rev-parse', '--show-object-format', '--git-common-dir']));
    if (!found || !found.ok) {
      const cause = found ? found.stderr.trim() : 'there is no such folder';
      throw new RouseError('unavailable', `Cannot use ${path} as a git repository: ${cause}`);
    }
    const [objectFormat = '', commonDir = ''] = found.stdout.split('\n');
    const gitDir = resolve(await realpath(path), commonDir);
    const hasOtherOwner = (await stat(gitDir)).uid !== process.getuid?.();
    return new Origin(gitDir, env, { path, gitDir, objectFormat, hasOtherOwner });
  }

  /** The tips of those branches that exist, with their commits available in the clone. */
  async tips(clone: Git, branches: string[]): Promise<(Tip | undefined)[]> {
    const refs = branches.map((branch) => `refs/heads/${branch}`);
    if (!this.local) return this.fetch(clone, refs);
    const format = '--format=%(refname)%00%(objectname)%00%(worktreepath)%00';
    const listing = await new Git(this.local.path, this.env).text(['for-each-ref', format, ...refs]);
    const rows = listing.split('\0\n').map((row) => row.split('\0'));
    return refs.map((ref) => {
      const [, commit, worktree] = rows.find(([name]) => name === ref) ?? [];
      // git names a bare repository as the worktree of its HEAD, though nothing is checked out there.
      return commit
        ? { commit, worktree: worktree && worktree !== this.address ? worktree : undefined }
        : undefined;
    });
  }

  /** Undefined in a repository with no commits. */
  async head(clone: Git): Promise<string | undefined> {
    if (!this.local) return (await this.fetch(clone, ['HEAD']))[0]?.commit;
    const { ok, stdout } = await new Git(this.local.path, this.env).attempt([
      'rev-parse',
      '-q',
      '--verify',
      'HEAD',
    ]);
    return ok ? stdout : undefined;
  }

  /**
   * Moves the branch to `commit` if it is still at `expected`, and otherwise returns where it is.
   * `commit` must descend from `expected`, so that the move loses nothing.
   */
  async advance(
    clone: Git,
    branch: string,
    expected: string | undefined,
    commit: string,
  ): Promise<string | undefined> {
    const ref = `refs/heads/${branch}`;
    const args = [
      ...['push', '--porcelain', '--no-verify', '--no-follow-tags', '--no-signed', '--recurse-submodules=no'],
      ...this.receiver(),
      ...[`--force-with-lease=${ref}:${expected ?? ''}`, '--', this.address, `${commit}:${ref}`],
    ];
    const { ok, stdout, stderr } = await clone.attempt(args);
    if (this.local?.hasOtherOwner) await handToOwner(this.local.gitDir, ref);
    if (ok) return commit;

    const [tip] = await this.tips(clone, [branch]);
    if (tip?.commit !== expected) return tip?.commit;
    if (stdout.includes('currently checked out')) {
      throw new CheckedOut(branch, tip?.worktree ?? this.local?.path ?? this.address);
    }
    throw gitFailure(args, `${stdout}\n${stderr}`);
  }

  /** Settings given to `git push` do not reach the receiving end, which would run the user's hooks. */
  private receiver(): string[] {
    if (!this.local) return [];
    const settings = [
      ...SETTINGS,
      'receive.denyCurrentBranch=refuse',
      'receive.autoGc=false',
      'receive.updateServerInfo=false',
      // Two pushes to one branch hold its lock in turn; the default gives up after 0.1 seconds.
      'core.filesRefLockTimeout=10000',
      // One pack instead of loose objects, whose new folders the owner could not write to.
      ...(this.local.hasOtherOwner ? ['receive.unpackLimit=1'] : []),
    ];
    return [`--receive-pack=git ${settings.map((setting) => `-c '${setting}'`).join(' ')} receive-pack`];
  }

  private async fetch(clone: Git, refs: string[]): Promise<(Tip | undefined)[]> {
    const listing = await clone.text(['ls-remote', '--', this.address, ...refs]);
    const offered = new Set(listing.split('\n').map((row) => row.split('\t')[1]));
    const present = refs.filter((ref) => offered.has(ref));
    if (present.length === 0) return [];
    const copy = (index: number): string => `refs/rouse/fetched/${index}`;
    const refspecs = present.map((ref, index) => `+${ref}:${copy(index)}`);
    // FETCH_HEAD would show the agent the URL.
    await clone.text([
      'fetch',
      '-q',
      '--no-tags',
      '--no-write-fetch-head',
      '--no-recurse-submodules',
      '--',
      this.address,
      ...refspecs,
    ]);
    const commits = (await clone.text(['rev-parse', ...present.map((_, index) => copy(index))])).split('\n');
    return refs.map((ref) => {
      const commit = commits[present.indexOf(ref)];
      return commit ? { commit } : undefined;
    });
  }
}
