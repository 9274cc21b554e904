import { CATALOG } from '../../../shared/protocol/catalog.ts';
import { parkedOf, questionsOf } from '../../../shared/reports/inbox.ts';
import { queuedBead } from '../../../shared/reports/landing-schemas.ts';
import { queuedBeads } from '../../../shared/reports/landing.ts';
import { parked, question } from '../../../shared/reports/schemas.ts';
import { requireStanding } from '../../../shared/store/view/view.ts';
import { pageOfAll } from '../paging.ts';
import { answer, comment } from '../schemas/beads.ts';
import { byId, byRole, pageOf, paging } from '../schemas/common.ts';
import { answers, type Routes } from './routes.ts';

const tags = ['Steering'];

export const steeringRoutes: Routes = async (app, { reader, client }) => {
  app.get(
    '/api/questions',
    {
      schema: {
        tags,
        summary: 'Open questions, oldest first',
        querystring: paging,
        response: answers(pageOf(question)),
      },
    },
    ({ query }) => pageOfAll(query, questionsOf(reader.store)),
  );

  app.get(
    '/api/parked',
    { schema: { tags, summary: 'Parked beads', querystring: paging, response: answers(pageOf(parked)) } },
    ({ query }) => pageOfAll(query, parkedOf(reader.store)),
  );

  app.get(
    '/api/landing',
    {
      schema: {
        tags,
        summary: 'The beads in the merge queues, in order',
        querystring: paging,
        response: answers(pageOf(queuedBead)),
      },
    },
    ({ query }) => pageOfAll(query, queuedBeads(reader.store)),
  );

  app.post(
    '/api/beads/:id/answer',
    {
      schema: {
        tags,
        summary: `Answer a bead's questions`,
        params: byId,
        body: answer,
        response: answers(comment),
      },
    },
    ({ params: { id }, body: { text } }) => client().comment({ id, text, kind: 'ANSWER' }),
  );

  app.post(
    '/api/beads/:id/tell',
    {
      schema: {
        tags,
        summary: `Give a bead's agent a note, which it sees before its work lands`,
        params: byId,
        body: CATALOG.tell.input.omit({ id: true }),
        response: answers(CATALOG.tell.output),
      },
    },
    ({ params: { id }, body: { text } }) => client().tell({ id, text }),
  );

  app.post(
    '/api/beads/:id/retry',
    {
      schema: {
        tags,
        summary: 'Reopen a parked bead, or end its backoff',
        params: byId,
        response: answers(CATALOG.retry.output),
      },
    },
    ({ params }) => client().retry(params),
  );

  app.post(
    '/api/beads/:id/cancel',
    {
      schema: {
        tags,
        summary: 'Park a bead, and stop its run',
        params: byId,
        response: answers(CATALOG.cancel.output),
      },
    },
    ({ params: { id } }) => client().cancel({ id: requireStanding(reader.store.view, id).bead.id }),
  );

  app.post(
    '/api/runs/:id/cancel',
    {
      schema: {
        tags,
        summary: 'Stop a run, and park its bead',
        params: byId,
        response: answers(CATALOG.cancel.output),
      },
    },
    ({ params: { id } }) => client().cancel({ id: reader.store.runs.require(id).id }),
  );

  for (const [action, verb] of [
    ['pause', 'Pause'],
    ['resume', 'Resume'],
  ] as const) {
    const response = answers(CATALOG[action].output);
    app.post(`/api/${action}`, { schema: { tags, summary: `${verb} every role`, response } }, () =>
      client()[action]({}),
    );
    app.post(
      `/api/roles/:role/${action}`,
      { schema: { tags, summary: `${verb} a role`, params: byRole, response } },
      ({ params }) => client()[action](params),
    );
  }
};
