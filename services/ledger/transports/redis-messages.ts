// Requests reach the ledger service as messages. Redis keeps none of them: a caller sends again until it is answered.
import type { Reply, Request } from '../../../shared/protocol/client.ts';

export const REQUESTS = 'requests';

export interface Calls {
  /** The channel to answer on. */
  from: string;
  calls: [id: number, request: Request][];
}

export type Answers = [id: number, reply: Reply][];

/** Gathers what is added within one turn of the event loop into one message. */
export function outbox<T>(send: (items: T[]) => void): (item: T) => void {
  let items: T[] = [];
  return (item) => {
    if (items.push(item) > 1) return;
    setImmediate(() => {
      const all = items;
      items = [];
      send(all);
    });
  };
}
