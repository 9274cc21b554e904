import { report, reportQuery } from '../../../shared/reports/report-schemas.ts';
import { reportOf } from '../../../shared/reports/report.ts';
import { paging } from '../schemas/common.ts';
import { answers, type Routes } from './routes.ts';

export const reportRoutes: Routes = async (app, { reader, liveMap }) => {
  app.get(
    '/api/report',
    {
      schema: {
        tags: ['Fleet'],
        summary: 'What was done since a time, what it cost, and what needs a person',
        querystring: reportQuery.extend({ limit: paging.shape.limit }),
        response: answers(report),
      },
    },
    ({ query }) => reportOf(reader.store, liveMap.current, query),
  );
};
