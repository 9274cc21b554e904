// The work of the one active ledger service, apart from answering requests.
import { readFile, watch, writeFileSync } from 'node:fs';
import { CHANGED } from '../../shared/redis/connection.ts';
import type { ServiceContext } from '../../shared/service-context.ts';
import { leaseClock } from '../../shared/store/lease-clock.ts';
import { loop, ServiceStack, type Service } from '../../shared/support/loop.ts';
import { HOUR, SECOND } from '../../shared/support/time.ts';
import { ViewEditor } from './backends/view-editor.ts';
import { pollBd } from './bd-poller.ts';
import { changeSignalFile } from './change-signal.ts';
import type { HealthReporter } from './health.ts';
import { reconcileQueues } from './landing/change-queue.ts';
import { startDueTurns } from './landing/conflict-turns.ts';
import { tipGates } from './landing/red-tip.ts';
import { rolesToHint } from './pull-requests/schedule.ts';
import { forgetOldRequests } from './request-log.ts';
import { fireSchedules } from './schedules.ts';
import { canProgress } from './scheduling/can-progress.ts';
import { holdNewRolesForConsent } from './scheduling/consent.ts';
import { endBackoffs, endSilentRuns, runFollowUps } from './scheduling/follow-ups.ts';
import { hasFallenIdle, logIdle } from './scheduling/idle-event.ts';
import { logPauseChanges } from './scheduling/pause-events.ts';
import type { WritableStore } from './writable-store.ts';

type Context = Omit<ServiceContext, 'transport'>;

/** Tells the watcher of each change, and does at once what follows from it. */
function announcer(
  store: WritableStore,
  { connection, liveMap }: Context,
  health: HealthReporter,
): ReturnType<typeof loop> & { repair(): void } {
  let announced = '';
  let repair = false;
  const announce = (): void => {
    const agentMap = liveMap.current;
    const paused = [...store.roles.pauses(agentMap).keys()];
    const now = JSON.stringify([
      store.view.seq(),
      paused,
      tipGates(store, agentMap),
      rolesToHint(store, agentMap),
    ]);
    if (now !== announced || repair) connection.publish(CHANGED, { repair }).catch(() => undefined);
    [announced, repair] = [now, false];
  };
  const announcing = loop(
    (failed) =>
      Math.max(0, Math.min(SECOND, failed ? SECOND : (store.progress.nextDue() ?? Infinity) - Date.now())),
    () => {
      ViewEditor.releaseDue(store.view);
      endBackoffs(store);
      startDueTurns(store);
      reconcileQueues(store, liveMap.current);
      logPauseChanges(store, liveMap.current);
      announce();
    },
    (error) => health.failed(error),
  );
  return {
    ...announcing,
    repair() {
      repair = true;
      announcing.wake();
    },
  };
}

/** Ends the runs of silent workers, but only after they have had the chance to be heard. */
function watchForSilentRuns(
  store: WritableStore,
  { connection, settings: { leaseMs }, log }: Context,
  health: HealthReporter,
): Service {
  let listeningSince = performance.now();
  let lastLook = listeningSince;
  let sweptAt = -Infinity;
  const step = async (): Promise<void> => {
    const [lookedAt, now] = [leaseClock(), performance.now()];
    if (!connection.isUp || now - lastLook > leaseMs / 2) listeningSince = now;
    const heard = now - Math.max(listeningSince, connection.connectedAt) > leaseMs / 4;
    try {
      for (const runId of await endSilentRuns(store, heard ? lookedAt - leaseMs : 0))
        log.warn({ runId }, `Ended ${runId}, whose worker fell silent`);
    } finally {
      lastLook = performance.now();
    }
    if (now - sweptAt < HOUR) return;
    forgetOldRequests(store.db);
    store.progress.dropClosed();
    store.eventLog.trim();
    sweptAt = now;
  };
  return loop(
    () => Math.min(SECOND, leaseMs / 8),
    step,
    (error) => health.failed(error),
  );
}

/** It takes two looks in a row, so that a short gap between two beads is not reported. */
function watchForIdle(store: WritableStore, { liveMap }: Context, health: HealthReporter): Service {
  let wasIdle = false;
  const step = (): void => {
    const isIdle = hasFallenIdle(store, liveMap.current);
    if (isIdle && wasIdle) logIdle(store, liveMap.current);
    wasIdle = isIdle && !wasIdle;
  };
  return loop(
    () => SECOND,
    step,
    (error) => health.failed(error),
  );
}

export function startMaintenance(store: WritableStore, context: Context, health: HealthReporter): Service {
  const { liveMap, settings, log } = context;
  const { ledger, events } = store;
  const stack = new ServiceStack();
  const announcing = stack.add(announcer(store, context, health));
  const followingUp = stack.add(
    loop(
      // Every change wakes it.
      (failed) => (failed ? SECOND : 5 * SECOND),
      () => runFollowUps(store),
      (error) => health.failed(error),
    ),
  );
  const wake = (): void => [announcing, followingUp].forEach((each) => each.wake());
  const onUnlock = (error?: unknown): void => (error ? announcing.wake() : wake());
  const repair = (): void => announcing.repair();
  const greet = (): void => {
    holdNewRolesForConsent(store, liveMap.current);
    health.synced();
  };

  const poller =
    ledger.upstream &&
    stack.add(
      pollBd(store, ledger.upstream, {
        pollMs: settings.pollMs,
        isIdle: () => !canProgress(store, liveMap.current),
        onSynced: greet,
        onError: (error) => health.failed(error),
      }),
    );
  if (!poller) greet();
  stack.add(watchForSilentRuns(store, context, health));
  stack.add(watchForIdle(store, context, health));
  stack.add(
    loop(
      (failed) => (failed ? 10 * SECOND : SECOND),
      () => fireSchedules(store, liveMap.current.schedules, log),
      (error) => health.failed(error),
    ),
  );

  const file = changeSignalFile(store);
  writeFileSync(file, '', { flag: 'a' });
  const signals = watch(file, () => {
    wake();
    readFile(file, 'utf8', (_, word) => word && word !== store.db.path && poller?.wake());
  }).on('error', () => undefined);
  events.on('unlocked', onUnlock).on('change', repair).on('landing', wake);
  liveMap.on('change', repair);
  stack.defer(() => [
    signals.close(),
    events.off('unlocked', onUnlock).off('change', repair).off('landing', wake),
    liveMap.off('change', repair),
  ]);
  return stack;
}
