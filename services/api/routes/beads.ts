import { z } from 'zod';
import type { AgentMap } from '../../../shared/config/agent-map.ts';
import { spendOf, sumOf } from '../../../shared/domain/spend.ts';
import { nextRunOf } from '../../../shared/reports/money.ts';
import { nextRun, why } from '../../../shared/reports/schemas.ts';
import { beadVersion } from '../../../shared/reports/versions.ts';
import { whyOf } from '../../../shared/reports/why.ts';
import type { Store } from '../../../shared/store/store.ts';
import { requireStanding } from '../../../shared/store/view/view.ts';
import { cardOf } from '../cards.ts';
import { ProblemError } from '../errors.ts';
import { graphOf } from '../graph.ts';
import { page } from '../paging.ts';
import { bead, beadQuery, card, newBead, nextRunQuery, type BeadDetail } from '../schemas/beads.ts';
import { byId, errorBody, pageOf } from '../schemas/common.ts';
import { graph, graphQuery } from '../schemas/graph.ts';
import { answers, type Routes } from './routes.ts';

const MAX_DEPENDENTS = 200;
const tags = ['Beads'];

function detailOf(store: Store, agentMap: AgentMap, id: string): BeadDetail {
  const { db, view } = store;
  const related = (other: string, type: string): BeadDetail['dependsOn'] => {
    const standing = view.standing(other);
    return standing ? [{ ...cardOf(store, agentMap, standing), type }] : [];
  };
  return db.snapshot(() => {
    const standing = requireStanding(view, id);
    return {
      ...standing.bead,
      ...cardOf(store, agentMap, standing),
      version: beadVersion(store, id),
      spent: sumOf(store.runs.usageOn(id).map(spendOf)),
      nextRun: nextRunOf(agentMap, standing.bead),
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
        store.view.list({ ...query, ...range }).map((standing) => cardOf(store, liveMap.current, standing)),
      );
    },
  );

  app.post(
    '/api/beads',
    {
      config: { keyIgnoresBody: true },
      schema: {
        tags,
        summary: 'Create a bead',
        body: newBead,
        response: { 201: bead, default: errorBody },
      },
    },
    async (request, reply) => {
      const { id, title } = await client(request).add(request.body);
      if (title !== request.body.title.trim()) {
        const message = `This Idempotency-Key made ${id}, which has another title.`;
        throw new ProblemError({ code: 'conflict', message, beadId: id });
      }
      reply.code(201).header('location', `/api/beads/${encodeURIComponent(id)}`);
      return detailOf(reader.store, liveMap.current, id);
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
    ({ params }) => detailOf(reader.store, liveMap.current, params.id),
  );

  app.get(
    '/api/beads/:id/why',
    { schema: { tags, summary: 'Why a bead is or is not running', params: byId, response: answers(why) } },
    ({ params }) => whyOf(reader.store, liveMap.current, params.id),
  );

  app.get(
    '/api/next-run',
    {
      schema: {
        tags,
        summary: 'Who would run a bead with these labels, and the most that they may spend',
        querystring: nextRunQuery,
        response: answers(z.object({ nextRun: nextRun.optional() })),
      },
    },
    ({ query }) => {
      const labels = query.labels.split(',').map((label) => label.trim());
      return { nextRun: nextRunOf(liveMap.current, { labels: labels.filter(Boolean) }) };
    },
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
    ({ query }) => graphOf(reader.store, liveMap.current, query),
  );
};
