// Every process of an agent, a check, a hook or `setup` starts in `startProgram`.
import { closeSync, openSync } from 'node:fs';
import type { Writable } from 'node:stream';
import type { Lease } from '../../../shared/protocol/lease-keeper.ts';
import { spawnGuarded } from '../../../shared/support/guard.ts';
import { newId } from '../../../shared/support/ids.ts';
import { openOutputPipes } from '../../../shared/support/pipes.ts';
import { SECOND } from '../../../shared/support/time.ts';
import { Capture } from './capture.ts';
import type { Masker } from './mask.ts';

const DEFAULT_KILL_GRACE_MS = 5 * SECOND;

export interface CommandOptions {
  command: readonly string[];
  cwd: string;
  /** The whole environment. */
  env: Record<string, string>;
  timeoutSeconds: number;
  /** Stops the program. If it has aborted already, nothing starts and its reason is thrown. */
  signal: AbortSignal;
  masker: Masker;
  /** Gets all output as it comes, with secrets masked. If it returns a promise, the program's output waits for that. */
  onOutput?(text: string, stream: 'stdout' | 'stderr'): unknown;
  /** Gets stdout instead, a line at a time and not masked, from a program that speaks a protocol there. */
  onLine?(line: string): unknown;
  /** A file to read, or `open` for a program that is written to while it runs. Empty by default. */
  stdin?: { file: string } | 'open';
  /** How long a stopped program has to end by itself. */
  killGraceMs?: number;
  /** Called at the last moment before the start, with no wait in between. It may abort `signal`. */
  beforeStart?(): void;
}

/** How a program ended. Each stream holds its last mebibyte, with secrets masked. */
export interface Exit {
  status: number;
  stdout: string;
  stderr: string;
  timedOut: boolean;
}

export interface Program {
  /** Null unless the option `stdin` was `open`. */
  stdin: Writable | null;
  /** Resolves once the program and all that it started are gone. */
  ended: Promise<Exit>;
  stop(): void;
}

let runningPrograms = 0;

/** Of those that this process has started. */
export function isAnyProgramRunning(): boolean {
  return runningPrograms > 0;
}

/** Starts a program that runs until it ends, times out or is stopped. Nothing that it started survives it. */
export async function startProgram(options: CommandOptions): Promise<Program> {
  const { command, cwd, env, signal, masker, stdin, killGraceMs = DEFAULT_KILL_GRACE_MS } = options;
  const pipes = await openOutputPipes();
  let input: number | 'pipe' | 'ignore';
  try {
    options.beforeStart?.();
    signal.throwIfAborted();
    input = stdin === 'open' ? 'pipe' : stdin ? openSync(stdin.file, 'r') : 'ignore';
  } catch (error) {
    for (const { writeEnd, reader } of pipes ?? []) {
      closeSync(writeEnd);
      reader.destroy();
    }
    throw error;
  }
  let program;
  try {
    program = spawnGuarded(command, { mark: ['ROUSE_GUARD', newId('guard')], cwd, env, stdin: input, pipes });
  } finally {
    if (typeof input === 'number') closeSync(input);
  }
  const stdout = new Capture(
    program.stdout,
    masker,
    options.onLine
      ? { onLine: (line) => options.onLine?.(line) }
      : { onText: (text) => options.onOutput?.(text, 'stdout') },
  );
  const stderr = new Capture(program.stderr, masker, {
    onText: (text) => options.onOutput?.(text, 'stderr'),
  });
  program.child.once('exit', () => [stdout, stderr].forEach((capture) => capture.drain()));

  let timedOut = false;
  const stop = (): void => program.stop(killGraceMs);
  const timer = setTimeout(() => {
    timedOut = true;
    stop();
  }, options.timeoutSeconds * SECOND);
  signal.addEventListener('abort', stop);
  runningPrograms++;
  const ended = program.ended
    .then((status) => ({ status, stdout: stdout.end(), stderr: stderr.end(), timedOut }))
    .finally(() => {
      runningPrograms--;
      clearTimeout(timer);
      signal.removeEventListener('abort', stop);
    });
  // A program may exit without reading its input.
  return { stdin: program.child.stdin?.on('error', () => undefined) ?? null, ended, stop };
}

/** The options that keep a program from outlasting a lease, even if this process was frozen a moment ago. */
export function underLease(lease: Lease): Pick<CommandOptions, 'signal' | 'killGraceMs' | 'beforeStart'> {
  return { signal: lease.signal, killGraceMs: lease.killGraceMs, beforeStart: () => lease.enforce() };
}
