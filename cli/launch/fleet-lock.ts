// One `up` or `drain` runs on a state directory, and `stop` ends it.
//
// `stop` sends no signal, since a stored pid may by now be another program's. It writes a request that names the
// fleet, which stops itself. Whether a fleet runs is told by the kernel's lock, which no crash can leave behind.
import { existsSync, ftruncateSync, readFileSync, watch, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { RouseError } from '../../shared/support/errors.ts';
import { FileLock } from '../../shared/support/file-lock.ts';
import { newId } from '../../shared/support/ids.ts';
import { tryJson } from '../../shared/support/text.ts';
import { MINUTE, SECOND, sleep } from '../../shared/support/time.ts';
import type { Lifetime } from './lifetime.ts';

const LOCK_FILE = 'fleet.lock';
const STOP_FILE = 'fleet.stop';
/** A look at the lock takes microseconds, unless its process is frozen. */
const LONGEST_LOOK_MS = 5 * SECOND;

export interface RunningFleet {
  id: string;
  /** Only to be shown. */
  pid: number;
  /** How long its stop may take. */
  stopMs: number;
}

interface StopRequest {
  id: string;
  now: boolean;
}

function readJson<T>(file: string): Partial<T> {
  return (existsSync(file) && tryJson(readFileSync(file, 'utf8'))) || {};
}

/** Agents have their grace. Then their work is saved, and the last notifications are sent. */
export function longestStopMs(graceMs: number): number {
  return graceMs + 2 * MINUTE;
}

export function alreadyRunning(stateDir: string): RouseError {
  return new RouseError(
    'conflict',
    `Another 'rouse up' or 'rouse drain' is already running on ${stateDir}. 'rouse stop' ends it.`,
  );
}

/** Holds the lock until the lifetime ends, and ends the lifetime when `stop` asks. */
export async function holdFleetLock(lifetime: Lifetime, stateDir: string, graceMs: number): Promise<void> {
  const lock = new FileLock(join(stateDir, LOCK_FILE));
  lifetime.stack.defer(() => lock.close());
  const deadline = performance.now() + LONGEST_LOOK_MS;
  // What is in the way may be no fleet, but only a command that looks for one.
  while (!lock.tryTake()) {
    if (runningFleet(stateDir) || performance.now() > deadline) throw alreadyRunning(stateDir);
    await sleep(1);
  }
  const self: RunningFleet = { id: newId('fleet'), pid: process.pid, stopMs: longestStopMs(graceMs) };
  ftruncateSync(lock.fd);
  writeSync(lock.fd, JSON.stringify(self), 0);

  const file = join(stateDir, STOP_FILE);
  const heedRequest = (): void => {
    const { id, now } = readJson<StopRequest>(file);
    if (id === self.id) lifetime.stop({ now });
  };
  writeFileSync(file, '', { flag: 'a' });
  const watcher = watch(file, heedRequest).on('error', () => undefined);
  lifetime.stack.defer(() => watcher.close());
  heedRequest();
}

/** Undefined if no fleet runs. It is empty for the moment before a fleet has said who it is. */
export function runningFleet(stateDir: string): Partial<RunningFleet> | undefined {
  const file = join(stateDir, LOCK_FILE);
  if (!existsSync(file)) return undefined;
  const probe = new FileLock(file);
  // Shared, so that two who look at once do not take each other for a fleet.
  const isFree = probe.tryShare();
  probe.close();
  return isFree ? undefined : readJson<RunningFleet>(file);
}

export function requestStop(stateDir: string, request: StopRequest): void {
  writeFileSync(join(stateDir, STOP_FILE), JSON.stringify(request));
}
