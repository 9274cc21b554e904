// What waits for a person, or in a merge queue.
import { inbox } from '../../../shared/reports/inbox-schemas.ts';
import { inboxOf, parkedOf, questionsOf } from '../../../shared/reports/inbox.ts';
import { queuedBead } from '../../../shared/reports/landing-schemas.ts';
import { queuedBeads } from '../../../shared/reports/landing.ts';
import { parked, question } from '../../../shared/reports/schemas.ts';
import { page, pageOfAll } from '../paging.ts';
import { pageOf, paging } from '../schemas/common.ts';
import { answers, type Routes } from './routes.ts';

const tags = ['Steering'];

export const inboxRoutes: Routes = async (app, { reader, liveMap }) => {
  app.get(
    '/api/inbox',
    {
      schema: {
        tags,
        summary: 'All that needs a person, with up to `limit` items of each kind',
        querystring: paging.pick({ limit: true }),
        response: answers(inbox),
      },
    },
    ({ query }) => inboxOf(reader.store, liveMap.current, query.limit),
  );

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
    ({ query }) => page(query, (range) => parkedOf(reader.store, range)),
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
};
