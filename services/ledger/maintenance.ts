// The work of the one active ledger service, apart from answering requests.
import { readFile, watch, writeFileSync } from 'node:fs';
import { CHANGED } from '../../shared/redis/connection.ts';
import type { ServiceContext } from '../../shared/service-context.ts';
import { loop, Stack, type Service } from '../../shared/support/loop.ts';
import { HOUR, SECOND } from '../../shared/support/time.ts';
import { ViewEditor } from './backends/view-editor.ts';
import { follow } from './bd-poller.ts';
import { nudgeFile } from './change-signal.ts';
import type { HealthReporter } from './health.ts';
import { forgetOldRequests } from './request-log.ts';
import { canMove } from './scheduling/can-progress.ts';
import { greetRoles } from './scheduling/consent.ts';
import { endBackoffs, reap, tend } from './scheduling/follow-ups.ts';
import type { Books } from './writable-store.ts';

type Context = Omit<ServiceContext, 'line'>;

/** Tells the watcher of each change, and does at once what follows from it. */
function announcer(
  books: Books,
  { hub, roster }: Context,
  health: HealthReporter,
): ReturnType<typeof loop> & { repair(): void } {
  let announced = '';
  let repair = false;
  const announce = (): void => {
    const now = `${books.view.seq()} ${[...books.roles.pauses(roster.team).keys()].join()}`;
    if (now !== announced || repair) hub.publish(CHANGED, { repair }).catch(() => undefined);
    [announced, repair] = [now, false];
  };
  const announcing = loop(
    (failed) =>
      Math.max(0, Math.min(SECOND, failed ? SECOND : (books.progress.nextDue() ?? Infinity) - Date.now())),
    () => {
      ViewEditor.releaseDue(books.view);
      endBackoffs(books);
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
function reaper(books: Books, { hub, settings: { leaseMs }, log }: Context, health: HealthReporter): Service {
  let listeningSince = performance.now();
  let lastLook = listeningSince;
  let sweptAt = -Infinity;
  const step = async (): Promise<void> => {
    const now = performance.now();
    if (!hub.isUp || now - lastLook > leaseMs / 2) listeningSince = now;
    const heard = now - Math.max(listeningSince, hub.connectedAt) > leaseMs / 4;
    try {
      for (const runId of await reap(books, heard ? Date.now() - leaseMs : 0))
        log.warn({ runId }, `Ended ${runId}, whose worker fell silent`);
    } finally {
      lastLook = performance.now();
    }
    if (now - sweptAt < HOUR) return;
    forgetOldRequests(books.db);
    books.progress.dropClosed();
    sweptAt = now;
  };
  return loop(
    () => Math.min(SECOND, leaseMs / 8),
    step,
    (error) => health.failed(error),
  );
}

export function keepBooks(books: Books, context: Context, health: HealthReporter): Service {
  const { roster, settings } = context;
  const { ledger, events } = books;
  const stack = new Stack();
  const announcing = stack.add(announcer(books, context, health));
  const tending = stack.add(
    loop(
      // Every change wakes it.
      (failed) => (failed ? SECOND : 5 * SECOND),
      () => tend(books),
      (error) => health.failed(error),
    ),
  );
  const wake = (): void => [announcing, tending].forEach((each) => each.wake());
  const onTurn = (error?: unknown): void => (error ? announcing.wake() : wake());
  const repair = (): void => announcing.repair();
  const greet = (): void => {
    greetRoles(books, roster.team);
    health.synced();
  };

  const follower =
    ledger.upstream &&
    stack.add(
      follow(books, ledger.upstream, {
        pollMs: settings.pollMs,
        isIdle: () => !canMove(books, roster.team),
        onSynced: greet,
        onError: (error) => health.failed(error),
      }),
    );
  if (!follower) greet();
  stack.add(reaper(books, context, health));

  const file = nudgeFile(books);
  writeFileSync(file, '', { flag: 'a' });
  const nudges = watch(file, () => {
    wake();
    readFile(file, 'utf8', (_, word) => word && word !== books.db.path && follower?.wake());
  }).on('error', () => undefined);
  events.on('turn', onTurn).on('change', repair);
  roster.on('change', repair);
  stack.defer(() => [
    nudges.close(),
    events.off('turn', onTurn).off('change', repair),
    roster.off('change', repair),
  ]);
  return stack;
}
