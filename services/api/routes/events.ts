// An event's id is the ledger's own count of changes, so a client resumes even with an API that has restarted.
import { Readable } from 'node:stream';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import type { AgentMap } from '../../../shared/config/agent-map.ts';
import type { Store } from '../../../shared/store/store.ts';
import { SECOND, sleep } from '../../../shared/support/time.ts';
import { cardOf } from '../cards.ts';
import type { Parts, Routes } from './routes.ts';

const LOOK_MS = 200;
const HEARTBEAT_MS = 5 * SECOND;
/** A client that is further behind than this does better to read its lists again. */
const MAX_CHANGES = 500;

const resumption = z.looseObject({
  'last-event-id': z.coerce.number().int().min(0).optional().describe('The id of the last event seen'),
});

function event(name: 'status' | 'beads' | 'reset', id: number, json: string): string {
  return `event: ${name}\nid: ${id}\ndata: ${json}\n\n`;
}

function changesAfter(store: Store, agentMap: AgentMap, after: number): { seq: number; text: string } {
  const { db, view } = store;
  return db.snapshot(() => {
    const seq = view.seq();
    if (seq === after) return { seq, text: '' };
    const changed = view.changedAfter(after, MAX_CHANGES + 1);
    if (seq < after || changed.length > MAX_CHANGES) return { seq, text: event('reset', seq, '{}') };
    const items = changed.map((standing) => cardOf(store, agentMap, standing));
    return { seq, text: event('beads', seq, JSON.stringify({ items })) };
  });
}

/** Ends when the client has gone, or its login has ended. */
async function* follow(
  { reader, liveMap, guard }: Parts,
  request: FastifyRequest,
  from: number,
  gone: AbortSignal,
): AsyncGenerator<string> {
  let seen = from;
  let told = { gist: '', at: -Infinity };
  while (!gone.aborted && guard.hasAccess(request)) {
    const { seq, text } = changesAfter(reader.store, liveMap.current, seen);
    seen = seq;
    if (text) {
      reader.expire();
      yield text;
    }
    const { status, json } = reader.snapshot();
    const gist = JSON.stringify({ ...status, ledger: { ...status.ledger, syncedAt: undefined } });
    if (gist !== told.gist || performance.now() - told.at > HEARTBEAT_MS) {
      told = { gist, at: performance.now() };
      yield event('status', seen, json);
    }
    await sleep(LOOK_MS, gone);
  }
}

export const eventRoutes: Routes = async (app, parts) => {
  app.get(
    '/api/events',
    {
      exposeHeadRoute: false,
      schema: {
        tags: ['Fleet'],
        summary: 'Server-sent events: `status`, `beads` and `reset`',
        headers: resumption,
      },
    },
    (request, reply) => {
      const from = request.headers['last-event-id'] ?? parts.reader.store.view.seq();
      const gone = new AbortController();
      reply.raw.once('close', () => gone.abort());
      return reply
        .type('text/event-stream')
        .header('x-accel-buffering', 'no')
        .send(Readable.from(follow(parts, request, from, gone.signal), { objectMode: false }));
    },
  );
};
