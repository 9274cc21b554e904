import { CATALOG } from '../../../shared/protocol/catalog.ts';
import { changeOfBead, filesChangedBy } from '../../../shared/reports/bead-change.ts';
import { awaitedReview, beadChange, changedFiles } from '../../../shared/reports/review-schemas.ts';
import { reviewsOf } from '../../../shared/reports/reviews.ts';
import { pageOfAll } from '../paging.ts';
import { byId, pageOf, paging } from '../schemas/common.ts';
import { answers, type Routes } from './routes.ts';

const tags = ['Review'];

export const reviewRoutes: Routes = async (app, { reader, client }) => {
  app.get(
    '/api/reviews',
    {
      schema: {
        tags,
        summary: 'Changes that wait for a person, oldest first',
        querystring: paging,
        response: answers(pageOf(awaitedReview)),
      },
    },
    ({ query }) => pageOfAll(query, reviewsOf(reader.store)),
  );

  app.get(
    '/api/beads/:id/diff',
    {
      schema: {
        tags,
        summary: `A bead's latest change, with its check and its cost`,
        params: byId,
        response: answers(beadChange),
      },
    },
    ({ params: { id } }) => changeOfBead(reader.store, id),
  );

  app.get(
    '/api/runs/:id/diff',
    {
      schema: {
        tags,
        summary: 'The files that a run changed',
        params: byId,
        response: answers(changedFiles),
      },
    },
    ({ params: { id } }) => filesChangedBy(reader.store, reader.store.runs.require(id)),
  );

  app.post(
    '/api/beads/:id/approve',
    {
      schema: {
        tags,
        summary: 'Let a change that waits for review land',
        params: byId,
        body: CATALOG.approve.input.omit({ id: true }).nullish(),
        response: answers(CATALOG.approve.output),
      },
    },
    (request) => client(request).approve({ ...request.params, ...request.body }),
  );

  app.post(
    '/api/beads/:id/reject',
    {
      schema: {
        tags,
        summary: 'Send a change back to its agent, reverting it first if it has landed',
        params: byId,
        body: CATALOG.reject.input.omit({ id: true }),
        response: answers(CATALOG.reject.output),
      },
    },
    (request) => client(request).reject({ ...request.params, ...request.body }),
  );

  app.post(
    '/api/beads/:id/revert',
    {
      schema: {
        tags,
        summary: `Queue the removal of a landed bead's commit`,
        params: byId,
        body: CATALOG.revert.input.omit({ id: true }).nullish(),
        response: answers(CATALOG.revert.output),
      },
    },
    (request) => client(request).revert({ ...request.params, ...request.body }),
  );
};
