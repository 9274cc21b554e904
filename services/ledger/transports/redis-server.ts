import { z } from 'zod';
import { replyOf } from '../../../shared/protocol/client.ts';
import type { RedisConnection } from '../../../shared/redis/connection.ts';
import type { Service } from '../../../shared/support/loop.ts';
import { outbox, REQUESTS, type Answers } from './redis-messages.ts';

/** Each request is checked by itself later, so that a bad one is answered and spoils no other. */
const calls = z.object({ from: z.string(), calls: z.array(z.tuple([z.number(), z.unknown()])) });

/** Answers the requests of other services. What is lost on the way, they send again. */
export function answerRequests(
  connection: RedisConnection,
  answer: (received: unknown) => Promise<unknown>,
  isCurrent: () => boolean,
): Promise<Service> {
  const inHand = new Set<string>();
  const send = outbox<{ to: string; answer: Answers[number] }>((all) => {
    for (const [to, some] of Map.groupBy(all, (item) => item.to)) {
      const answers = some.map((item) => item.answer);
      connection.publish(to, answers).catch(() => undefined);
    }
  });
  return connection.subscribe(REQUESTS, (received) => {
    const message = calls.safeParse(received).data;
    // After a freeze, another replica has long since answered these.
    if (!message || !isCurrent()) return;
    for (const [id, request] of message.calls) {
      const key = `${message.from} ${id}`;
      if (inHand.has(key)) continue;
      inHand.add(key);
      void replyOf(() => answer(request)).then((reply) => {
        inHand.delete(key);
        send({ to: message.from, answer: [id, reply] });
      });
    }
  });
}
