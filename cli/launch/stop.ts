import { findStateDir } from '../../shared/config/paths.ts';
import { RouseError } from '../../shared/support/errors.ts';
import { SECOND, sleep, span } from '../../shared/support/time.ts';
import type { Flags } from '../commands/define.ts';
import { printMessage, printResult } from '../output/print.ts';
import { requestStop, runningFleet, type RunningFleet } from './fleet-lock.ts';

const LOOK_MS = 20;
/** A fleet writes who it is as soon as it has the lock. */
const NAMELESS_MS = 2 * SECOND;
const EXPLAIN_AFTER_MS = 2 * SECOND;

export interface StopFlags extends Flags {
  now?: boolean;
}

async function findFleet(stateDir: string): Promise<RunningFleet | undefined> {
  for (let waited = 0; waited < NAMELESS_MS; waited += LOOK_MS) {
    const fleet = runningFleet(stateDir);
    if (!fleet || fleet.id) return fleet as RunningFleet | undefined;
    await sleep(LOOK_MS);
  }
  throw new RouseError(
    'conflict',
    `The fleet on ${stateDir} is of an older release. Stop it with Ctrl-C or SIGTERM.`,
  );
}

/** Returns once the fleet has gone, so that another can start. */
export async function stop(flags: StopFlags): Promise<void> {
  const stateDir = findStateDir(flags);
  const fleet = await findFleet(stateDir);
  if (!fleet)
    return printResult(
      flags,
      { stopped: false },
      `No 'rouse up' or 'rouse drain' is running on ${stateDir}.`,
    );

  const { id, pid, stopMs } = fleet;
  requestStop(stateDir, { id, now: flags.now ?? false });
  const askedAt = performance.now();
  let hasExplained = flags.now;
  while (runningFleet(stateDir)?.id === id) {
    const waited = performance.now() - askedAt;
    if (waited > stopMs)
      throw new RouseError(
        'unavailable',
        `The fleet (pid ${pid}) has not stopped after ${span(stopMs)}. It may be frozen.`,
      );
    if (waited > EXPLAIN_AFTER_MS && !hasExplained) {
      printMessage(`Running agents may finish first. 'rouse stop --now' stops them now.`);
      hasExplained = true;
    }
    await sleep(LOOK_MS);
  }
  return printResult(flags, { stopped: true, pid }, 'Stopped.');
}
