import { existsSync } from 'node:fs';
import { appendFile, copyFile, mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { RouseError } from '../../../shared/support/errors.ts';
import { removeTree } from '../workspace/files.ts';
import { Git, type Environment } from './git.ts';
import type { LocalRepo } from './origin.ts';

/** Written first and replaced by the state, so that a half-made clone is never taken for work. */
const UNFINISHED = 'rouse-unfinished';
const STATE = 'rouse.json';

/** What a clone remembers, on disk, so that another worker can finish its run. */
export interface CloneState {
  /** The commit that the work is measured against: the merge branch as last seen, or the user's HEAD. */
  base: string;
  /** The bead's branch in the user's repository, as last seen. */
  pushed?: string;
}

function identityOf(actor: string): { name: string; email: string } {
  const name = actor.replace(/[<>\p{Cc}]/gu, '').trim();
  return {
    name: /[\p{L}\p{N}]/u.test(name) ? name : 'rouse',
    email: `${name.replace(/[^\w.-]/g, '-')}@rouse.invalid`,
  };
}

/** The folder of a private clone, which has no remote. */
export class Clone {
  readonly gitDir: string;

  constructor(
    readonly dir: string,
    private readonly actor: string,
    private readonly env: Environment,
  ) {
    this.gitDir = join(dir, '.git');
  }

  /** Names the repository outright: were `.git` gone, a search upward would find the user's. */
  git(signal?: AbortSignal, moreEnv?: Environment): Git {
    const { name, email } = identityOf(this.actor);
    const author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email };
    const committer = { GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
    const extraEnv = { GIT_DIR: this.gitDir, GIT_WORK_TREE: this.dir, ...author, ...committer, ...moreEnv };
    return new Git(this.dir, this.env, { signal, extraEnv });
  }

  async init(lender?: LocalRepo): Promise<void> {
    await mkdir(this.dir, { recursive: true });
    if ((await readdir(this.dir)).length > 0) {
      throw new RouseError('conflict', `Cannot make a checkout in ${this.dir}: it is not empty`);
    }
    await mkdir(this.gitDir);
    await writeFile(join(this.gitDir, UNFINISHED), '');
    const format = `--object-format=${lender?.objectFormat ?? 'sha1'}`;
    await new Git(this.dir, this.env).text(['init', '-q', '--template=', format]);
    const { name, email } = identityOf(this.actor);
    const config = `[user]\n\tname = ${JSON.stringify(name)}\n\temail = ${email}\n[commit]\n\tgpgSign = false\n`;
    await appendFile(join(this.gitDir, 'config'), config);
    if (!lender) return;
    await writeFile(join(this.gitDir, 'objects/info/alternates'), `${join(lender.gitDir, 'objects')}\n`);
    const shallow = join(lender.gitDir, 'shallow');
    if (existsSync(shallow)) await copyFile(shallow, join(this.gitDir, 'shallow'));
  }

  /** The same commit in every clone, so that beads which start from nothing share a history. */
  async emptyRoot(): Promise<string> {
    const date = '2000-01-01T00:00:00Z';
    const git = new Clone(this.dir, 'rouse', this.env).git(undefined, {
      GIT_AUTHOR_DATE: date,
      GIT_COMMITTER_DATE: date,
    });
    return git.text(['commit-tree', '-m', 'Start from nothing', await git.text(['mktree'])]);
  }

  async writeState(state: CloneState): Promise<void> {
    const draft = join(this.gitDir, UNFINISHED);
    await writeFile(draft, JSON.stringify(state));
    await rename(draft, join(this.gitDir, STATE));
  }

  /** Undefined if the clone was never finished, in which case no agent has worked in it. */
  async readState(): Promise<CloneState | undefined> {
    const file = join(this.gitDir, STATE);
    if (existsSync(file)) return JSON.parse(await readFile(file, 'utf8')) as CloneState;
    if (!existsSync(this.dir) || existsSync(join(this.gitDir, UNFINISHED))) return undefined;
    if ((await readdir(this.dir)).every((name) => name === '.git')) return undefined;
    throw new RouseError(
      'conflict',
      `The .git folder of ${this.dir} was removed or replaced; its files are still there`,
    );
  }

  /** `.git` goes last, so that a crash in between still leaves a clone marked as unfinished. */
  async discard(): Promise<void> {
    if (!existsSync(this.dir)) return;
    for (const name of await readdir(this.dir)) if (name !== '.git') await removeTree(join(this.dir, name));
    await removeTree(this.gitDir);
  }

  /** Only while no agent runs: any lock is then left from a git that was killed. */
  async removeStaleLocks(): Promise<void> {
    const refs = await readdir(join(this.gitDir, 'refs'), { recursive: true });
    const paths = [...(await readdir(this.gitDir)), ...refs.map((ref) => join('refs', ref))];
    for (const path of paths) if (path.endsWith('.lock')) await rm(join(this.gitDir, path), { force: true });
  }
}
