import { closeSync, openSync } from 'node:fs';
import type { Readable } from 'node:stream';
import type { Lease } from '../../../shared/protocol/lease-keeper.ts';
import { SECOND } from '../../../shared/support/time.ts';
import type { Exit, RunSpec } from '../runners/runner.ts';
import { spawnGuarded } from './guard.ts';
import type { Masker } from './mask.ts';
import { Tail } from './tail.ts';

const KEPT_OF_EACH_STREAM = 2 ** 20;

export interface ProgramOptions {
  command: string[];
  spec: RunSpec;
  env?: Record<string, string>;
  stdinFile: string;
  lease: Lease;
  masker: Masker;
  onOutput(text: string): void;
}

/** Runs a program in the run's workspace until it ends, times out or loses its lease. Nothing that it started survives. */
export async function runProgram(options: ProgramOptions): Promise<Exit & { timedOut: boolean }> {
  const { command, spec, lease, masker } = options;
  // At the last moment, since this process may have been frozen at any earlier one.
  lease.enforce();
  lease.signal.throwIfAborted();
  const stdin = openSync(options.stdinFile, 'r');
  let program;
  try {
    program = spawnGuarded(command, {
      mark: ['ROUSE_RUN_ID', spec.runId],
      cwd: spec.workspace,
      env: { ...spec.env, ...options.env },
      stdin,
    });
  } finally {
    closeSync(stdin);
  }

  const capture = (stream: Readable | null): (() => string) => {
    const tail = new Tail(KEPT_OF_EACH_STREAM);
    const mask = masker.stream();
    const take = (text: string): void => {
      tail.add(text);
      options.onOutput(text);
    };
    stream?.setEncoding('utf8').on('data', (chunk: string) => take(mask.write(chunk)));
    return () => {
      take(mask.end());
      return tail.text();
    };
  };
  const [stdout, stderr] = [capture(program.child.stdout), capture(program.child.stderr)];

  let timedOut = false;
  const stop = (): void => program.stop(lease.killGraceMs);
  const timer = setTimeout(() => {
    timedOut = true;
    stop();
  }, spec.timeoutSeconds * SECOND);
  lease.signal.addEventListener('abort', stop);
  try {
    const status = await program.ended;
    return { status, stdout: stdout(), stderr: stderr(), timedOut };
  } finally {
    clearTimeout(timer);
    lease.signal.removeEventListener('abort', stop);
  }
}
