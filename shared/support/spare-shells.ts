// Starts short programs, above all git, from small shells that are kept waiting. When Node starts a program
// itself it forks its whole address space, which holds up the event loop for longer than most gits take.
import type { ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';
import { PassThrough, Readable } from 'node:stream';
import { signalGroup, spawnShell } from './signals.ts';
import { shellWord } from './text.ts';
import { SECOND } from './time.ts';

/** Input up to this size is written into the command line. More, or a stream, uses up its shell. */
export const INLINE_INPUT_BYTES = 16 * 1024;
const IDLE_MS = 30 * SECOND;
const MAX_STDERR = 4000;
/** What a shell exits with when it cannot find a program. It stands for a missing folder too. */
export const NOT_FOUND = 127;

export type Environment = Record<string, string | undefined>;
export type Input = string | Buffer | Readable;

export interface Call {
  command: string[];
  cwd: string;
  /** The whole environment. */
  env: Environment;
  input?: Input;
}

export interface Ended {
  /** As a shell gives it: 128 plus the number of a fatal signal. Undefined if the shell itself was stopped. */
  status?: number;
  /** Its last part. */
  stderr: string;
}

export interface Called {
  /** Must be read, or the program waits. */
  stdout: Readable;
  /** Rejects if a stream of input fails. */
  ended: Promise<Ended>;
  /** Sends SIGTERM to the program and all that it started, and drops the rest of its output. */
  stop: () => void;
}

const idle: Shell[] = [];

/** A format for `printf` that prints these bytes. */
function printable(bytes: Buffer): string {
  return bytes
    .toString('latin1')
    .replace(/[^\w ./]/g, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`);
}

/** The commands that turn one environment into another. A shell cannot name other variables than these. */
function changesBetween(from: Environment, to: Environment): string[] {
  return Object.keys({ ...from, ...to })
    .filter((name) => from[name] !== to[name] && /^[A-Za-z_]\w*$/.test(name))
    .map((name) => (to[name] === undefined ? `unset ${name}` : `export ${name}=${shellWord(to[name])}`));
}

/** Runs one call at a time. It ends when its stdin closes, and so with this process. */
class Shell {
  readonly #env = { ...process.env };
  readonly #child: ChildProcess;
  readonly #script: Socket;
  readonly #output: Socket;
  readonly #input: Socket;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor() {
    // Its own session leaves ssh no terminal to prompt on, and lets one signal reach a program's children.
    this.#child = spawnShell([], {
      cwd: '/',
      env: this.#env,
      stdio: ['pipe', 'pipe', 'ignore', 'pipe'],
    });
    [this.#script, this.#output, , this.#input] = this.#child.stdio as unknown as [
      Socket,
      Socket,
      null,
      Socket,
    ];
    // If a program stops reading, its exit status says why.
    for (const socket of [this.#script, this.#input.resume()]) socket.on('error', () => undefined);
    this.#child.on('exit', () => this.#retire());
  }

  start({ command, cwd, env, input = '' }: Call): Called {
    const bytes = input instanceof Readable ? undefined : Buffer.from(input);
    const isInline = bytes !== undefined && bytes.length <= INLINE_INPUT_BYTES;
    const program = `exec ${command.map(shellWord).join(' ')}`;
    const steps = [
      `cd -P -- ${shellWord(cwd)} || exit ${NOT_FOUND}`,
      ...changesBetween(this.#env, env),
      !isInline
        ? `${program} <&3 3<&-`
        : bytes.length > 0
          ? `printf '${printable(bytes)}' | ${program} 3<&-`
          : `${program} </dev/null 3<&-`,
    ].join('\n');
    // No program can know the mark, so its output ends exactly there. The status and stderr follow it.
    const mark = randomUUID();
    this.#script.write(
      `{ _stderr=$(exec 2>&1 >&4 4>&-\n${steps}\n); } 4>&1; printf '${mark}%d %s\\000' $? "$_stderr"\n`,
    );
    this.#hold(true);
    const stdout = new PassThrough();
    let [isRunning, isReusable] = [true, isInline];
    const stopped = new AbortController();
    const relayed = this.#relay(mark, stdout, stopped.signal).finally(() => {
      isRunning = false;
      stdout.end();
      if (isReusable) this.#rest();
      else this.#retire();
    });
    const stop = (): void => {
      if (!isRunning) return;
      isReusable = false;
      signalGroup(this.#child, 'SIGTERM');
      stopped.abort();
    };
    const { promise: ended, resolve, reject } = Promise.withResolvers<Ended>();
    relayed.then(resolve, reject);
    if (input instanceof Readable) {
      // The program is stopped with its input still open, so that it cannot take a part for the whole.
      input.on('error', reject).on('error', stop).pipe(this.#input);
    } else if (!isInline) this.#input.end(input);
    return { stdout, ended, stop };
  }

  /** Passes on the output before the mark, and reads what follows it. */
  #relay(mark: string, stdout: PassThrough, stopped: AbortSignal): Promise<Ended> {
    const [child, output] = [this.#child, this.#output];
    return new Promise((resolve, reject) => {
      let held: Buffer = Buffer.alloc(0);
      const finish = (ended: Ended): void => {
        child.off('close', onClose).off('error', reject);
        output.off('data', onData).resume();
        resolve(ended);
      };
      const onClose = (): void => finish({ stderr: '' });
      const onData = (chunk: Buffer): void => {
        held = held.length > 0 ? Buffer.concat([held, chunk]) : chunk;
        const at = held.indexOf(mark);
        // The end of a chunk may be the start of the mark.
        const certain = at >= 0 ? at : Math.max(0, held.length - mark.length);
        const isUnwanted = stdout.destroyed || stopped.aborted;
        const hasRoom = certain === 0 || isUnwanted || stdout.write(held.subarray(0, certain));
        held = held.subarray(certain);
        if (at < 0 && !hasRoom) output.pause();
        if (at < 0 || held.at(-1) !== 0) return;
        const trailer = held.toString('utf8', mark.length, held.length - 1);
        const stderr = trailer.slice(trailer.indexOf(' ') + 1).slice(-MAX_STDERR);
        finish({ status: Number.parseInt(trailer), stderr });
      };
      for (const event of ['drain', 'close']) stdout.on(event, () => output.resume());
      stopped.addEventListener('abort', () => output.resume());
      child.on('close', onClose).on('error', reject);
      output.on('data', onData);
    });
  }

  /** Only a shell that is at work keeps this process alive. */
  #hold(isAtWork: boolean): void {
    clearTimeout(this.#idleTimer);
    for (const handle of [this.#child, this.#script, this.#output, this.#input])
      handle[isAtWork ? 'ref' : 'unref']();
  }

  #rest(): void {
    if (this.#script.destroyed) return;
    this.#hold(false);
    this.#idleTimer = setTimeout(() => this.#retire(), IDLE_MS).unref();
    idle.push(this);
  }

  #retire(): void {
    if (idle.includes(this)) idle.splice(idle.indexOf(this), 1);
    this.#script.destroy();
    this.#input.destroy();
  }
}

/** Starts a program of Rouse's own choosing. Those of agents and users start in `startProgram`. */
export function call(options: Call): Called {
  const { command, cwd, env } = options;
  // A shell would drop it without a word.
  if ([...command, cwd, ...Object.values(env)].some((word) => word?.includes('\0')))
    throw new TypeError(`An argument of ${command[0]} holds a NUL character.`);
  return (idle.pop() ?? new Shell()).start(options);
}
