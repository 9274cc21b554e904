// `up --detach`: starts `up` again in a session of its own, and returns when that is up or has failed.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { loginLink, readAddress } from '../../services/api/access/address.ts';
import { loadAgentMap } from '../../shared/config/map-file.ts';
import { findPaths, makeHiddenDir } from '../../shared/config/paths.ts';
import { loadSettings } from '../../shared/config/settings.ts';
import { RouseError } from '../../shared/support/errors.ts';
import { exitStatus } from '../../shared/support/signals.ts';
import { tryJson } from '../../shared/support/text.ts';
import { print, printMessage } from '../output/print.ts';
import { backgroundCommand, LOG_FILE } from './background.ts';
import { alreadyRunning, runningFleet } from './fleet-lock.ts';
import type { FleetFlags } from './fleet.ts';

const ROTATE_AT_BYTES = 10 * 2 ** 20;
/** pino's number for a warning. */
const WARN = 40;

/** Opens the log to add to it, and says where the new part starts. */
function openLog(file: string): { fd: number; start: number } {
  const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
  const isLong = size > ROTATE_AT_BYTES;
  if (isLong) renameSync(file, `${file}.1`);
  return { fd: openSync(file, 'a', 0o600), start: isLong ? 0 : size };
}

/** What the fleet has said for a person to read: plain lines, and the warnings among its JSON. */
function messagesIn(file: string, start: number): string[] {
  const lines = readFileSync(file).subarray(start).toString().split('\n').filter(Boolean);
  return lines.flatMap((line) => {
    const { level, msg = '' } = Object(tryJson(line)) as { level?: number; msg?: string };
    return level === undefined ? line : level >= WARN ? msg : [];
  });
}

export async function detach(flags: FleetFlags): Promise<void> {
  // A start in the wrong folder must leave nothing there, and the log needs the state directory.
  const paths = findPaths(flags);
  loadSettings(flags);
  loadAgentMap(paths.mapFile);
  if (runningFleet(paths.stateDir)) throw alreadyRunning(paths.stateDir);
  makeHiddenDir(paths.stateDir);

  const file = join(paths.stateDir, LOG_FILE);
  const { fd, start } = openLog(file);
  const [program, ...args] = backgroundCommand(paths, flags);
  const child = spawn(program, args, { detached: true, stdio: ['ignore', fd, fd, 'ipc'] });
  closeSync(fd);
  const status = await Promise.race([once(child, 'message').then(() => undefined), exitStatus(child)]);
  for (const message of messagesIn(file, start)) printMessage(message);
  if (status !== undefined)
    throw new RouseError(
      'unavailable',
      `The fleet did not start: it exited with ${status}. Its log is ${file}.`,
    );

  child.disconnect();
  child.unref();
  const address = readAddress(paths.stateDir);
  if (address && flags.link) print(`Dashboard: ${loginLink(address)}`);
  printMessage(`Running in the background (pid ${child.pid}). Its log is ${file}, and 'rouse stop' ends it.`);
}
