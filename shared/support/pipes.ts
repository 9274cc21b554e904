import { closeSync, constants, mkdtempSync, openSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { call } from './spare-shells.ts';

export interface Pipe {
  reader: Readable;
  /** The descriptor that the program writes to. Close it once the program has started. */
  writeEnd: number;
}

function openPipe(path: string): Pipe {
  const readEnd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const writeEnd = openSync(path, constants.O_WRONLY);
    return { reader: new Socket({ fd: readEnd, readable: true, writable: false }), writeEnd };
  } catch (error) {
    closeSync(readEnd);
    throw error;
  }
}

/**
 * Real pipes for a program's stdout and stderr. What Node calls a pipe is a socket, which Linux
 * cannot open by name, so `echo x >/dev/stderr` and `tee /dev/stdout` would fail on it.
 * Returns nothing on other systems, where those names duplicate any kind of descriptor.
 */
export async function openOutputPipes(): Promise<[stdout: Pipe, stderr: Pipe] | undefined> {
  if (process.platform !== 'linux') return undefined;
  const dir = mkdtempSync(join(tmpdir(), 'rouse-pipes-'));
  try {
    const [stdout, stderr] = [join(dir, 'stdout'), join(dir, 'stderr')];
    const env = { PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}` };
    const made = await call({ command: ['mkfifo', 'stdout', 'stderr'], cwd: dir, env }).ended;
    if (made.status !== 0) throw new Error(`Cannot make pipes in ${dir}: ${made.stderr}`);
    return [openPipe(stdout), openPipe(stderr)];
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}
