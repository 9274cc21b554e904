import type { Readable } from 'node:stream';
import { RouseError } from '../../../shared/support/errors.ts';
import { call, NOT_FOUND, type Environment, type Input } from '../../../shared/support/spare-shells.ts';
import { withoutCredentials } from '../../../shared/support/text.ts';

const DEADLINE_MINUTES = 10;

/** git's own statuses end at 129, but for 255. Between them, a signal has killed it. */
const wasKilled = (status: number): boolean => status > 129 && status < 255;

/** For every git that Rouse starts. They win over the user's settings. */
const SETTINGS = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'core.quotePath=false',
  // Larger files are streamed, so that git's memory does not grow with them.
  'core.bigFileThreshold=32m',
  // Two writers of one branch hold its lock in turn; the default gives up after 0.1 seconds.
  'core.filesRefLockTimeout=3000',
  'commit.gpgSign=false',
  'rerere.enabled=false',
  'submodule.recurse=false',
  'gc.auto=0',
  'maintenance.auto=false',
  // The user named the repository, and under a bind mount it belongs to another uid.
  'safe.directory=*',
];

const NO_PROMPTS = {
  GIT_TERMINAL_PROMPT: '0',
  GIT_ASKPASS: '',
  SSH_ASKPASS_REQUIRE: 'never',
  GCM_INTERACTIVE: 'never',
  GIT_EDITOR: 'true',
  LC_ALL: 'C',
};

/** Set when Rouse is started from a hook; they would turn its calls on the user's own repository. */
const REDIRECTS =
  /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX|QUARANTINE_PATH)$/;

const readAll = async (stdout: Readable): Promise<Buffer> => Buffer.concat(await stdout.toArray());

export interface GitResult {
  ok: boolean;
  stdout: string;
  stderr: string;
}

export function gitFailure(args: string[], detail: string): RouseError {
  return new RouseError('unavailable', `git ${args[0]} failed: ${withoutCredentials(detail.trim())}`);
}

/** The variables that make `actor` the author and the committer. */
export function identityOf(
  actor: string,
): Record<`GIT_${'AUTHOR' | 'COMMITTER'}_${'NAME' | 'EMAIL'}`, string> {
  const plain = actor.replace(/[<>\p{Cc}]/gu, '').trim();
  const name = /[\p{L}\p{N}]/u.test(plain) ? plain : 'rouse';
  const email = `${name.replace(/[^\w.-]/g, '-')}@rouse.invalid`;
  return {
    GIT_AUTHOR_NAME: name,
    GIT_AUTHOR_EMAIL: email,
    GIT_COMMITTER_NAME: name,
    GIT_COMMITTER_EMAIL: email,
  };
}

/** Runs git in one folder: with no hooks, no prompts, and a deadline. */
export class Git {
  private constructor(
    readonly cwd: string,
    private readonly env: Environment,
    private readonly signal?: AbortSignal,
  ) {}

  /** A git with the user's whole environment, and so with their proxies, SSH agent and credential helpers. */
  static in(cwd: string, env: Environment = process.env): Git {
    const inherited = Object.entries(env).filter(([name]) => !REDIRECTS.test(name));
    return new Git(cwd, { PATH: process.env.PATH, ...Object.fromEntries(inherited), ...NO_PROMPTS });
  }

  /** The same git in another folder, with more variables, or stopped by a signal. */
  with({ cwd, env, signal }: { cwd?: string; env?: Environment; signal?: AbortSignal }): Git {
    return new Git(cwd ?? this.cwd, { ...this.env, ...env }, signal ?? this.signal);
  }

  /** The same git with more settings, which win over the earlier ones. */
  configured(settings: readonly (readonly [key: string, value: string])[]): Git {
    const first = Number(this.env.GIT_CONFIG_COUNT ?? 0);
    const env: Environment = { GIT_CONFIG_COUNT: String(first + settings.length) };
    for (const [index, [key, value]] of settings.entries()) {
      env[`GIT_CONFIG_KEY_${first + index}`] = key;
      env[`GIT_CONFIG_VALUE_${first + index}`] = value;
    }
    return this.with({ env });
  }

  /** The whole output. Throws if git fails. */
  bytes(args: string[], input?: Input): Promise<Buffer> {
    return this.read(args, readAll, input);
  }

  /** The output, without its last line break. Throws if git fails. */
  async text(args: string[], input?: Input): Promise<string> {
    return (await this.bytes(args, input)).toString().replace(/\n$/, '');
  }

  /** The records of a command that was given `-z`. */
  async list(args: string[]): Promise<string[]> {
    return (await this.text(args)).split('\0').filter((record) => record !== '');
  }

  /** Like `list`, with one character for each byte, since a file's name need not be UTF-8. See raw-path.ts. */
  async rawList(args: string[], input?: Input): Promise<string[]> {
    return (await this.bytes(args, input)).toString('latin1').split('\0').slice(0, -1);
  }

  /** For commands whose failure is an answer. */
  async attempt(args: string[], input?: Input): Promise<GitResult> {
    const { ok, output, stderr } = await this.start(args, readAll, input);
    return { ok, stdout: output.toString().replace(/\n$/, ''), stderr };
  }

  /** Streams the output to `consume`, which reads it to the end. Throws if git fails. */
  async read<T>(args: string[], consume: (stdout: Readable) => Promise<T>, input?: Input): Promise<T> {
    const { ok, output, stderr } = await this.start(args, consume, input);
    if (!ok) throw gitFailure(args, stderr);
    return output;
  }

  private async start<T>(
    args: string[],
    consume: (stdout: Readable) => Promise<T>,
    input?: Input,
  ): Promise<{ ok: boolean; output: T; stderr: string }> {
    const { signal } = this;
    signal?.throwIfAborted();
    const command = ['git', ...SETTINGS.flatMap((setting) => ['-c', setting]), ...args];
    // `stop` sends no SIGKILL: git must remove the lock files that it holds in the user's repository.
    const { stdout, ended, stop } = call({ command, cwd: this.cwd, env: this.env, input });
    let timer: NodeJS.Timeout | undefined;
    const deadline = new Promise<never>((_, reject) => {
      const late = (): void => reject(gitFailure(args, `no answer in ${DEADLINE_MINUTES} minutes`));
      timer = setTimeout(late, DEADLINE_MINUTES * 60_000);
    });
    const exit = ended.then(({ status, stderr }) => {
      if (status === undefined || wasKilled(status))
        throw signal?.aborted ? (signal.reason as Error) : gitFailure(args, 'stopped by a signal');
      if (status === NOT_FOUND)
        throw gitFailure(args, `is git installed, and is ${this.cwd} there? (${stderr})`);
      return { ok: status === 0, stderr };
    });
    signal?.addEventListener('abort', stop);
    try {
      const [result, output] = await Promise.race([Promise.all([exit, consume(stdout)]), deadline]);
      return { ...result, output };
    } catch (error) {
      stop();
      throw error;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', stop);
    }
  }
}
