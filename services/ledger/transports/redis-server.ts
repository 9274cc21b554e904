import { replyTo, type Transport } from '../../../shared/protocol/client.ts';
import type { RedisConnection } from '../../../shared/redis/connection.ts';
import { groupBy } from '../../../shared/support/lists.ts';
import type { Service } from '../../../shared/support/loop.ts';
import { outbox, REQUESTS, type Answers, type Calls } from './redis-messages.ts';

/** Answers the requests of other services. What is lost on the way, they send again. */
export function answerRequests(
  connection: RedisConnection,
  transport: Transport,
  isCurrent: () => boolean,
): Promise<Service> {
  const inHand = new Set<string>();
  const answer = outbox<{ to: string; answer: Answers[number] }>((all) => {
    for (const [to, some] of groupBy(all, (item) => item.to)) {
      connection
        .publish(
          to,
          some.map((item) => item.answer),
        )
        .catch(() => undefined);
    }
  });
  return connection.subscribe<Calls>(REQUESTS, ({ from, calls }) => {
    // After a freeze, another replica has long since answered these.
    if (!isCurrent()) return;
    for (const [id, request] of calls) {
      const key = `${from} ${id}`;
      if (inHand.has(key)) continue;
      inHand.add(key);
      void replyTo(transport, request).then((reply) => {
        inHand.delete(key);
        answer({ to: from, answer: [id, reply] });
      });
    }
  });
}
