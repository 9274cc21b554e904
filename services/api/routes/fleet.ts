import { loadSkills } from '../../../shared/config/skills.ts';
import { status } from '../../../shared/reports/schemas.ts';
import { MINUTE } from '../../../shared/support/time.ts';
import { page, pageOfAll } from '../paging.ts';
import { byRole, pageOf, paging } from '../schemas/common.ts';
import {
  activity,
  activityQuery,
  depths,
  job,
  jobQuery,
  log,
  logQuery,
  skillSet,
  worker,
} from '../schemas/fleet.ts';
import { answers, type Routes } from './routes.ts';

const tags = ['Fleet'];
const workerQuery = paging.extend(byRole.partial().shape);

export const fleetRoutes: Routes = async (app, { reader, queues, liveMap, settings }) => {
  app.get(
    '/api/status',
    {
      schema: {
        tags,
        summary: `Counts by state, label and role; the lock's holder`,
        response: answers(status),
      },
    },
    // Fastify sends text of this type as it is, so the status is serialised once for all who ask.
    (_, reply) => void reply.type('application/json; charset=utf-8').send(reader.snapshot().json as never),
  );

  app.get(
    '/api/activity',
    {
      schema: {
        tags,
        summary: 'Finished runs and their spend, over time',
        querystring: activityQuery,
        response: answers(activity),
      },
    },
    ({ query: { minutes, bucketMinutes } }) => ({
      items: reader.store.activity.series(Date.now() - minutes * MINUTE, bucketMinutes),
    }),
  );

  app.get(
    '/api/log',
    {
      schema: { tags, summary: 'The event log, oldest first', querystring: logQuery, response: answers(log) },
    },
    ({ query }) => ({ items: reader.store.eventLog.after(query.after, query.limit) }),
  );

  app.get(
    '/api/workers',
    {
      schema: { tags, summary: 'Live workers', querystring: workerQuery, response: answers(pageOf(worker)) },
    },
    ({ query }) =>
      pageOfAll(
        query,
        reader.store.workers.alive().filter(({ role }) => role === (query.role ?? role)),
      ),
  );

  app.get(
    '/api/queues',
    { schema: { tags, summary: 'The depth of each queue', response: answers(depths) } },
    () => queues.depths(),
  );

  app.get(
    '/api/queues/:role/jobs',
    {
      schema: {
        tags,
        summary: `A queue's jobs, in the order of work`,
        params: byRole,
        querystring: jobQuery,
        response: answers(pageOf(job)),
      },
    },
    ({ params, query }) =>
      page(query, ({ offset, limit }) => queues.jobs(params.role, query.state, offset, limit)),
  );

  app.get(
    '/api/skills',
    { schema: { tags, summary: 'The HWLAB skills', response: answers(skillSet) } },
    () => {
      const { identity, dir, names } = loadSkills(settings, liveMap.current);
      const health = identity.commitId && identity.version ? ('ok' as const) : ('degraded' as const);
      return { ...identity, dir, names, health };
    },
  );
};
