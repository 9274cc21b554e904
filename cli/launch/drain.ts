import { refreshView } from '../../services/ledger/operations/locked-write.ts';
import { fireSchedules } from '../../services/ledger/schedules.ts';
import { canProgress } from '../../services/ledger/scheduling/can-progress.ts';
import { requireNoStuckFollowUp } from '../../services/ledger/scheduling/follow-ups.ts';
import { logIdle } from '../../services/ledger/scheduling/idle-event.ts';
import { logPauseChanges } from '../../services/ledger/scheduling/pause-events.ts';
import type { WritableStore } from '../../services/ledger/writable-store.ts';
import { isAnyProgramRunning } from '../../services/worker/process/program.ts';
import { findPaths } from '../../shared/config/paths.ts';
import { loadSettings } from '../../shared/config/settings.ts';
import { RouseError } from '../../shared/support/errors.ts';
import { createLog } from '../../shared/support/log.ts';
import { SECOND, sleep } from '../../shared/support/time.ts';
import { DrainReport } from './drain-report.ts';
import { openFleet, seekConsent, startFleet, type Fleet, type FleetFlags } from './fleet.ts';
import { Lifetime } from './lifetime.ts';

const LOOK_MS = 20;
/** How many looks at the whole ledger may fail in a row. */
const READ_TRIES = 3;

/** A bd that cannot be read is an error, never a ledger with nothing to do. */
async function readLedger(store: WritableStore, signal: AbortSignal): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      return await refreshView(store, { scope: 'unclosed', threads: 'unclosed' });
    } catch (error) {
      if (tries === READ_TRIES || signal.aborted) throw error;
      await sleep(SECOND / 2, signal);
    }
  }
}

/** Gives up on a ledger that has failed for a whole lease, but cuts off no agent or check for that. */
async function untilIdle(
  { store, liveMap, settings }: Fleet,
  signal: AbortSignal,
  report: DrainReport,
): Promise<void> {
  let moved = { seq: store.view.seq(), at: performance.now() };
  while (!signal.aborted) {
    const looked = performance.now();
    if (!canProgress(store, liveMap.current)) {
      await readLedger(store, signal);
      if (!canProgress(store, liveMap.current)) return requireNoStuckFollowUp(store);
    }
    const seq = store.view.seq();
    const fault = store.health.get()?.error;
    if (!fault || seq !== moved.seq || isAnyProgramRunning()) moved = { seq, at: performance.now() };
    else if (performance.now() - moved.at > settings.leaseMs) throw new RouseError('unavailable', fault);
    report.showProgress();
    await sleep(Math.min(SECOND, Math.max(LOOK_MS, 20 * (performance.now() - looked))), signal);
  }
}

export function drain(flags: FleetFlags): Promise<void> {
  const settings = loadSettings(flags);
  const log = createLog(settings.logLevel);
  return Lifetime.run(log, async (lifetime) => {
    const fleet = await openFleet(lifetime, findPaths(flags), settings, log);
    const report = new DrainReport(fleet.store, fleet.liveMap);
    let still = false;
    // Printed once the workers have stopped, and before the store closes.
    lifetime.stack.defer(() => report.print({ json: flags.json, still }));
    await seekConsent(fleet, lifetime, flags.yes);
    await readLedger(fleet.store, lifetime.signal);
    await fireSchedules(fleet.store, fleet.liveMap.current.schedules, log);
    await startFleet(fleet, lifetime);
    await untilIdle(fleet, lifetime.signal, report).catch((error: unknown) => {
      lifetime.emit('hurry');
      throw error;
    });
    still = !lifetime.signal.aborted;
    // The ledger service would log these at its next look, for which a drain does not wait.
    logPauseChanges(fleet.store, fleet.liveMap.current);
    if (still) logIdle(fleet.store, fleet.liveMap.current);
  });
}
