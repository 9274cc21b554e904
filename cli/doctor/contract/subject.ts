import { pino } from 'pino';
import { localTransport } from '../../../services/ledger/transports/local.ts';
import type { WritableStore } from '../../../services/ledger/writable-store.ts';
import { createClient, type Client } from '../../../shared/protocol/client.ts';
import { RouseError } from '../../../shared/support/errors.ts';

/** A ledger under test, and the ways to reach it. */
export interface Subject {
  store: WritableStore;
  /** Acts as `ann`. */
  client: Client;
  as: (actor: string, request?: string) => Client;
  /** As `rouse bd` does from a host without the ledger. */
  bd: (...args: string[]) => Promise<void>;
  /** The sorted titles of the ready beads, but for those that the view already had when this was made. */
  ready: () => Promise<string[]>;
}

/** One thing that Rouse needs of a ledger. It throws if that does not hold. */
export type Clause = (subject: Subject) => Promise<void>;

export function subjectOf(store: WritableStore): Subject {
  const as: Subject['as'] = (actor, request) =>
    createClient(localTransport(store, pino({ level: 'silent' })), { actor, request });
  const client = as('ann');
  const earlier = new Set(store.view.ids('all'));
  return {
    store,
    client,
    as,
    async bd(...args) {
      const printed = await client.bd({ args, files: [] });
      if ('status' in printed && printed.status !== 0) throw new RouseError('invalid', printed.stderr);
    },
    async ready() {
      const beads = (await client.list({ state: 'ready' })).map(({ bead }) => bead);
      return beads.flatMap(({ id, title }) => (earlier.has(id) ? [] : title)).sort();
    },
  };
}
