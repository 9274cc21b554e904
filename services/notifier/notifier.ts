// Sends the event log to the receivers of `$notify`. It runs beside the ledger service, and needs no Redis.
import { isDeepStrictEqual } from 'node:util';
import type { LiveAgentMap } from '../../shared/config/live-agent-map.ts';
import { Outboxes } from '../../shared/store/outboxes.ts';
import { messageOf } from '../../shared/support/errors.ts';
import { loop, type Service } from '../../shared/support/loop.ts';
import { plural } from '../../shared/support/text.ts';
import { HOUR, SECOND } from '../../shared/support/time.ts';
import { OutboxSender, type OutboxContext } from './outbox-sender.ts';

/** Start it before anything that logs an event: a new receiver gets only what is logged after that. */
export function startNotifier(context: OutboxContext, liveMap: LiveAgentMap): Service {
  const { store, log } = context;
  const senders = new Set<OutboxSender>();
  const leaving: Promise<void>[] = [];

  const followMap = (): void => {
    const { receivers } = liveMap.current;
    for (const [name, waiting] of new Outboxes(store.db).keepFor(receivers))
      log.warn(`${name} is no longer in $notify, and never got ${plural(waiting, 'event')}`);
    for (const sender of senders) {
      if (receivers.some((receiver) => isDeepStrictEqual(receiver, sender.receiver))) continue;
      senders.delete(sender);
      leaving.push(sender.stop({ flush: false }));
    }
    const running = new Set([...senders].map(({ receiver }) => receiver.name));
    for (const receiver of receivers)
      if (!running.has(receiver.name)) senders.add(new OutboxSender(receiver, context));
  };
  followMap();
  // In a loop, so that a change which meets a full disk is applied later.
  const following = loop(
    (failed) => (failed ? 5 * SECOND : HOUR),
    followMap,
    (error) => log.warn(`Cannot apply $notify: ${messageOf(error)}`),
  );
  const onChange = (): void => following.wake();
  liveMap.on('change', onChange);

  return {
    async stop() {
      liveMap.off('change', onChange);
      await following.stop();
      await Promise.all([...leaving, ...[...senders].map((sender) => sender.stop({ flush: true }))]);
    },
  };
}
