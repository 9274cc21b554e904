import { spawn } from 'node:child_process';
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { RouseError } from '../../../shared/support/errors.ts';
import { signalGroup } from '../../../shared/support/signals.ts';
import { withoutCredentials } from '../../../shared/support/text.ts';

const DEADLINE_MINUTES = 10;

export type Environment = Record<string, string | undefined>;

/** For every git that Rouse starts, on both ends of a local push. */
export const SETTINGS = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'core.quotePath=false',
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

export interface GitResult {
  ok: boolean;
  stdout: string;
  stderr: string;
}

export function gitFailure(args: string[], detail: string): RouseError {
  return new RouseError('unavailable', `git ${args[0]} failed: ${withoutCredentials(detail.trim())}`);
}

/** Runs git in one folder: with no hooks, no prompts, and a deadline. */
export class Git {
  private readonly env: Environment;

  constructor(
    readonly cwd: string,
    env: Environment,
    private readonly options: { signal?: AbortSignal; extraEnv?: Environment } = {},
  ) {
    const inherited = Object.entries(env).filter(([name]) => !REDIRECTS.test(name));
    this.env = {
      PATH: process.env.PATH,
      ...Object.fromEntries(inherited),
      ...NO_PROMPTS,
      ...options.extraEnv,
    };
  }

  /** The output, without its last line break. Throws if git fails. */
  async text(args: string[], input?: string | Buffer): Promise<string> {
    return (await this.read(args, buffer, input)).toString().replace(/\n$/, '');
  }

  /** The records of a command that was given `-z`. */
  async list(args: string[]): Promise<string[]> {
    return (await this.text(args)).split('\0').filter((record) => record !== '');
  }

  /** For commands whose failure is an answer. */
  async attempt(args: string[]): Promise<GitResult> {
    const { ok, output, stderr } = await this.start(args, buffer);
    return { ok, stdout: output.toString().replace(/\n$/, ''), stderr };
  }

  /** Streams the output to `consume`, which reads it to the end. Throws if git fails. */
  async read<T>(
    args: string[],
    consume: (stdout: Readable) => Promise<T>,
    input?: string | Buffer,
  ): Promise<T> {
    const { ok, output, stderr } = await this.start(args, consume, input);
    if (!ok) throw gitFailure(args, stderr);
    return output;
  }

  private async start<T>(
    args: string[],
    consume: (stdout: Readable) => Promise<T>,
    input?: string | Buffer,
  ): Promise<{ ok: boolean; output: T; stderr: string }> {
    const { signal } = this.options;
    signal?.throwIfAborted();
    // Its own session leaves ssh no terminal to prompt on, and lets one signal reach git's children.
    const child = spawn('git', [...SETTINGS.flatMap((setting) => ['-c', setting]), ...args], {
      cwd: this.cwd,
      env: this.env,
      detached: true,
    });
    let stderr = '';
    child.stderr.setEncoding('utf8').on('data', (chunk: string) => (stderr = (stderr + chunk).slice(-4000)));
    // If git stops reading, its exit status says why.
    child.stdin.on('error', () => {}).end(input);

    // Not SIGKILL: git must remove the lock files that it holds in the user's repository.
    const stop = (): void => signalGroup(child, 'SIGTERM');
    let timer: NodeJS.Timeout | undefined;
    const exit = new Promise<number>((resolve, reject) => {
      timer = setTimeout(() => {
        stop();
        reject(gitFailure(args, `no answer in ${DEADLINE_MINUTES} minutes`));
      }, DEADLINE_MINUTES * 60_000);
      child.on('error', (error) =>
        reject(gitFailure(args, `is git installed, and is ${this.cwd} there? (${error.message})`)),
      );
      child.on('close', (code, killer) => {
        if (code !== null) resolve(code);
        else reject(signal?.aborted ? (signal.reason as Error) : gitFailure(args, `stopped by ${killer}`));
      });
    });
    signal?.addEventListener('abort', stop);
    try {
      const [code, output] = await Promise.all([exit, consume(child.stdout)]);
      return { ok: code === 0, output, stderr };
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', stop);
    }
  }
}
