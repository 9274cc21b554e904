import {
  errorReply,
  resultOf,
  type Transport,
  type Reply,
  type Request,
} from '../../../shared/protocol/client.ts';
import type { RedisConnection } from '../../../shared/redis/connection.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { newId } from '../../../shared/support/ids.ts';
import type { Service } from '../../../shared/support/loop.ts';
import { MINUTE, SECOND, span } from '../../../shared/support/time.ts';
import { outbox, REQUESTS, type Answers, type Calls } from './redis-messages.ts';

const UNHEARD_RESEND_MS = 200;
const HEARD_RESEND_MS = 2 * SECOND;

export interface Timeouts {
  /** How long a call may go without Redis, or without a ledger service that listens. */
  absentMs: number;
  /** How long it may take in all. */
  deadlineMs: number;
}

interface Pending {
  id: number;
  request: Request;
  startedAt: number;
  unheardSince?: number;
  timer?: NodeJS.Timeout;
  settle(reply: Reply): void;
}

const unavailable = (message: string): Reply => errorReply(new RouseError('unavailable', message));

/** Sends requests to the ledger service through Redis, again and again until each is answered. */
export async function redisTransport(
  connection: RedisConnection,
  timeouts: Partial<Timeouts> = {},
): Promise<Service & { transport: Transport }> {
  const { absentMs = 10 * SECOND, deadlineMs = 10 * MINUTE } = timeouts;
  const from = newId('answers');
  const pending = new Map<number, Pending>();
  let lastId = 0;
  let stopped = false;

  const later = (call: Pending, ms: number): void => {
    clearTimeout(call.timer);
    if (pending.has(call.id)) call.timer = setTimeout(() => again(call), ms);
  };
  const send = outbox<Pending>((calls) => {
    const sentAt = performance.now();
    for (const call of calls) {
      call.unheardSince ??= sentAt;
      later(call, Math.max(HEARD_RESEND_MS, (sentAt - call.startedAt) / 4));
    }
    const message: Calls = { from, calls: calls.map(({ id, request }) => [id, request]) };
    const note = (listeners: number): void => {
      for (const call of calls) {
        if (listeners > 0) call.unheardSince = undefined;
        else later(call, UNHEARD_RESEND_MS);
      }
    };
    connection.publish(REQUESTS, message).then(note, () => note(0));
  });
  const again = (call: Pending): void => {
    const now = performance.now();
    if (now - (call.unheardSince ?? now) > absentMs) {
      call.settle(
        unavailable(
          connection.isUp
            ? `No ledger service is running for the project '${connection.project}'.`
            : 'Redis is not answering.',
        ),
      );
    } else if (now - call.startedAt > deadlineMs) {
      call.settle(unavailable(`The ledger service did not answer within ${span(deadlineMs)}.`));
    } else send(call);
  };

  const subscription = await connection.subscribe<Answers>(from, (answers) => {
    for (const [id, reply] of answers) pending.get(id)?.settle(reply);
  });
  return {
    transport: (request) =>
      new Promise<Reply>((resolve) => {
        if (stopped) return resolve(unavailable('Rouse is stopping.'));
        const call: Pending = {
          id: ++lastId,
          request,
          startedAt: performance.now(),
          settle(reply) {
            clearTimeout(call.timer);
            pending.delete(call.id);
            resolve(reply);
          },
        };
        pending.set(call.id, call);
        send(call);
      }).then(resultOf),
    async stop() {
      stopped = true;
      for (const call of pending.values()) call.settle(unavailable('Rouse is stopping.'));
      await subscription.stop();
    },
  };
}
