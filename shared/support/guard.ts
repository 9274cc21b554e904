import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync } from 'node:fs';
import type { Duplex, Readable } from 'node:stream';
import type { Pipe } from './pipes.ts';
import { exitStatus, signalGroup, spawnShell } from './signals.ts';
import { sleep } from './time.ts';

/**
 * Runs a program beside a watchdog that waits on descriptor 3. When Rouse writes there, or dies,
 * the watchdog kills the process group and, on Linux, whatever left the group but still carries
 * the mark in its environment.
 */
const GUARD = `
mark=$1; shift
(
  trap '' TERM INT HUP
  PATH=/usr/bin:/bin
  read -r _ <&3 || { kill -TERM 0; sleep 1; }
  for _ in 1 2 3; do
    strays=$(grep -lsF "$mark" /proc/[0-9]*/environ)
    [ -n "$strays" ] || break
    for file in $strays; do pid=\${file#/proc/}; kill -KILL "\${pid%/environ}"; done
  done
  kill -KILL 0
) </dev/null >/dev/null 2>&1 &
export "$mark"
exec "$@" 3<&-`;

const SWEEP_WAIT_MS = 2000;

export interface GuardOptions {
  /** A variable, as name and value, that no other program's environment holds. */
  mark: [name: string, value: string];
  cwd: string;
  env: NodeJS.ProcessEnv;
  stdin: number | 'ignore' | 'pipe';
  /** For stdout and stderr, which are otherwise sockets. They are closed when the program ends. */
  pipes?: [stdout: Pipe, stderr: Pipe];
}

export interface Guarded {
  child: ChildProcess;
  stdout: Readable;
  stderr: Readable;
  /** The exit status, once the program and all that it started are gone. */
  ended: Promise<number>;
  /** Asks the program to end, and kills it if it has not after `graceMs`. */
  stop(graceMs: number): void;
}

/** Starts a program that cannot outlive this process. */
export function spawnGuarded(
  command: readonly string[],
  { mark: [name, value], cwd, env, stdin, pipes }: GuardOptions,
): Guarded {
  let child: ChildProcess;
  try {
    child = spawnShell(['-c', GUARD, 'rouse-guard', `${name}=${value}`, ...command], {
      cwd,
      // The watchdog must not find the mark on itself.
      env: { ...env, [name]: undefined },
      stdio: [stdin, pipes?.[0].writeEnd ?? 'pipe', pipes?.[1].writeEnd ?? 'pipe', 'pipe'],
    });
  } finally {
    for (const { writeEnd } of pipes ?? []) closeSync(writeEnd);
  }
  const stdout = pipes?.[0].reader ?? (child.stdout as Readable);
  const stderr = pipes?.[1].reader ?? (child.stderr as Readable);
  const lifeline = (child.stdio[3] as Duplex).on('error', () => undefined).resume();
  const closed = Promise.allSettled([child, stdout, stderr].map((emitter) => once(emitter, 'close')));
  const over = new AbortController();
  const ended = exitStatus(child).then(async (status) => {
    lifeline.end('\n');
    const swept = await Promise.race([closed, sleep(SWEEP_WAIT_MS, over.signal)]);
    over.abort();
    if (!swept) signalGroup(child, 'SIGKILL');
    for (const stream of [...child.stdio, stdout, stderr]) stream?.destroy();
    return status;
  });
  return {
    child,
    stdout,
    stderr,
    ended,
    stop(graceMs) {
      if (child.exitCode !== null || child.signalCode !== null) return;
      signalGroup(child, 'SIGTERM');
      void sleep(graceMs, over.signal).then(() => child.kill('SIGKILL'));
    },
  };
}
