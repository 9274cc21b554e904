import { spawn } from 'node:child_process';

export interface Daemon {
  pid: number;
  /** Resolves once the process has gone. Safe to repeat. */
  stop(signal?: NodeJS.Signals): Promise<void>;
}

// Our end of stdin closes however this process ends, even by SIGKILL, and takes the server with it.
const TETHER = 'exec 3<&0; (read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-';
const START_TIMEOUT_MS = 60_000;

/** Starts a server that cannot outlive this process, and resolves when it prints `ready`. */
export function startDaemon(command: string, args: string[], ready: RegExp): Promise<Daemon> {
  const child = spawn('/bin/sh', ['-c', TETHER, 'sh', command, ...args], { detached: true });
  const closed = new Promise<void>((resolve) => child.once('close', () => resolve()));
  const stop = (signal: NodeJS.Signals = 'SIGKILL') => (child.kill(signal), closed);

  return new Promise((resolve, reject) => {
    const timer = setTimeout(stop, START_TIMEOUT_MS);
    let output = '';
    const watch = (chunk: Buffer) => {
      output = output.slice(-4000) + chunk.toString();
      if (!ready.test(output)) return;
      clearTimeout(timer);
      resolve({ pid: child.pid!, stop });
    };
    child.stdout.on('data', watch);
    child.stderr.on('data', watch);
    child.once('error', reject).once('close', () => {
      clearTimeout(timer);
      reject(new Error(`${command} did not start:\n${output}`));
    });
  });
}
