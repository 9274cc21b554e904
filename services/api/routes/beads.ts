import { z } from 'zod';
import { why } from '../../../shared/reports/schemas.ts';
import { whyOf } from '../../../shared/reports/why.ts';
import type { Store } from '../../../shared/store/store.ts';
import { requireStanding } from '../../../shared/store/view/view.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { sha256 } from '../../../shared/support/ids.ts';
import { cardOf } from '../cards.ts';
import { graphOf } from '../graph.ts';
import { page } from '../paging.ts';
import { bead, beadQuery, card, newBead, type BeadDetail } from '../schemas/beads.ts';
import { byId, errorBody, pageOf } from '../schemas/common.ts';
import { graph, graphQuery } from '../schemas/graph.ts';
import { answers, type Routes } from './routes.ts';

const MAX_DEPENDENTS = 200;
const tags = ['Beads'];

const idempotency = z.looseObject({
  'idempotency-key': z.string().min(1).max(255).optional().describe('Requests with one key make one bead'),
});

function detailOf(store: Store, id: string): BeadDetail {
  const { db, view } = store;
  const related = (other: string, type: string): BeadDetail['dependsOn'] => {
    const standing = view.standing(other);
    return standing ? [{ ...cardOf(store, standing), type }] : [];
  };
  return db.snapshot(() => {
    const standing = requireStanding(view, id);
    return {
      ...standing.bead,
      ...cardOf(store, standing),
      comments: view.thread(id),
      hasChange: store.runs.lastChangeOn(id) !== undefined,
      dependsOn: standing.bead.dependencies?.flatMap((edge) => related(edge.depends_on_id, edge.type)) ?? [],
      dependents: view.dependents(id, MAX_DEPENDENTS).flatMap((edge) => related(edge.id, edge.type)),
    };
  });
}

export const beadRoutes: Routes = async (app, { reader, liveMap, client }) => {
  app.get(
    '/api/beads',
    {
      schema: {
        tags,
        summary: 'List beads',
        description: 'The newest first. With a state, in the order of work; `done`, the last closed first.',
        querystring: beadQuery,
        response: answers(pageOf(card)),
      },
    },
    ({ query }) => {
      const { store } = reader;
      return page(query, (range) =>
        store.view.list({ ...query, ...range }).map((standing) => cardOf(store, standing)),
      );
    },
  );

  app.post(
    '/api/beads',
    {
      schema: {
        tags,
        summary: 'Create a bead',
        headers: idempotency,
        body: newBead,
        response: { 201: bead, default: errorBody },
      },
    },
    async ({ body, headers: { 'idempotency-key': key } }, reply) => {
      const request = key && `api-${sha256(key).slice(0, 32)}`;
      const earlier = request && reader.store.view.madeByRequest(request);
      if (earlier && earlier.title !== body.title.trim())
        throw new RouseError('conflict', `This Idempotency-Key made ${earlier.id}, which has another title.`);
      const { id } = await client(request).add(body);
      reply.code(201).header('location', `/api/beads/${encodeURIComponent(id)}`);
      return detailOf(reader.store, id);
    },
  );

  app.get(
    '/api/beads/:id',
    {
      schema: {
        tags,
        summary: 'A bead, its thread and its neighbours',
        params: byId,
        response: answers(bead),
      },
    },
    ({ params }) => detailOf(reader.store, params.id),
  );

  app.get(
    '/api/beads/:id/why',
    { schema: { tags, summary: 'Why a bead is or is not running', params: byId, response: answers(why) } },
    ({ params }) => whyOf(reader.store, liveMap.current, params.id),
  );

  app.get(
    '/api/graph',
    {
      schema: {
        tags,
        summary: 'Beads and their dependencies',
        querystring: graphQuery,
        response: answers(graph),
      },
    },
    ({ query }) => graphOf(reader.store, query),
  );
};
