import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { RouseError } from './errors.ts';

/** Starts a shell that leads a session and a process group of its own. */
export function spawnShell(args: string[], options: SpawnOptions): ChildProcess {
  const child = spawn('/bin/sh', args, { ...options, detached: true });
  if (child.stdio as unknown) return child;
  // Node gives such a child no streams, and reports it in an event that would end this process.
  child.on('error', () => undefined);
  throw new RouseError('unavailable', "Cannot start a program: too many files are open. Raise 'ulimit -n'.");
}

/** Signals the process group that a detached child leads. A group that has already ended is fine. */
export function signalGroup(child: ChildProcess, signal: NodeJS.Signals): void {
  try {
    if (child.pid) process.kill(-child.pid, signal);
  } catch {
    // ESRCH, or EPERM on macOS when only zombies are left.
  }
}

/** The exit status as a shell gives it: 128 plus the number of a fatal signal. */
export async function exitStatus(child: ChildProcess): Promise<number> {
  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
  return code ?? 128 + constants.signals[signal];
}
