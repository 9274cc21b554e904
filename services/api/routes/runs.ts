import { z } from 'zod';
import { loadSkills } from '../../../shared/config/skills.ts';
import { digest } from '../../../shared/domain/schemas/common.ts';
import { transcriptPage } from '../../../shared/domain/schemas/transcript.ts';
import { outputOf, transcriptOf } from '../../../shared/reports/output.ts';
import { output } from '../../../shared/reports/schemas.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { page } from '../paging.ts';
import { byId, errorBody, pageOf } from '../schemas/common.ts';
import { evidence, newSession, outputQuery, run, runQuery, trace, type Run } from '../schemas/runs.ts';
import { answers, type Routes } from './routes.ts';

const tags = ['Runs'];

export const runRoutes: Routes = async (app, { reader, liveMap, settings, client }) => {
  const titled = (each: Run): Run => ({
    ...each,
    title: reader.store.view.bead(each.beadId ?? '')?.title ?? each.session?.goal,
  });

  app.get(
    '/api/runs',
    {
      schema: {
        tags,
        summary: 'List runs, newest first',
        querystring: runQuery,
        response: answers(pageOf(run)),
      },
    },
    ({ query }) => page(query, (range) => reader.store.runs.list({ ...query, ...range }).map(titled)),
  );

  app.get(
    '/api/runs/:id',
    { schema: { tags, summary: 'A run', params: byId, response: answers(run) } },
    ({ params }) => titled(reader.store.runs.require(params.id)),
  );

  app.get(
    '/api/runs/:id/trace',
    { schema: { tags, summary: `A run's steps`, params: byId, response: answers(trace) } },
    ({ params }) => ({ items: reader.store.runs.require(params.id).trace }),
  );

  app.get(
    '/api/runs/:id/output',
    {
      schema: {
        tags,
        summary: `A page of a run's raw output, live or sealed`,
        params: byId,
        querystring: outputQuery,
        response: answers(output),
      },
    },
    ({ params, query }) => outputOf(reader.store, params.id, query),
  );

  app.get(
    '/api/runs/:id/transcript',
    {
      schema: {
        tags,
        summary: `A page of a run's messages, tool calls and usage, live or sealed`,
        params: byId,
        querystring: outputQuery,
        response: answers(transcriptPage),
      },
    },
    ({ params, query }) => transcriptOf(reader.store, params.id, query),
  );

  app.get(
    '/api/runs/:id/evidence',
    { schema: { tags, summary: `A run's records and files`, params: byId, response: answers(evidence) } },
    ({ params }) => {
      const { store } = reader;
      const { evidence: records, artifacts } = store.runs.require(params.id);
      const rescued = records
        .map(({ seq }) => store.evidence.record(seq))
        .flatMap((record) => (record?.kind === 'salvage' ? record.artifacts : []));
      return { records, artifacts: [...artifacts, ...rescued.map((file) => ({ ...file, rescued: true }))] };
    },
  );

  app.get(
    '/api/evidence/:sha256',
    {
      schema: {
        tags,
        summary: 'The exact bytes that have this digest',
        params: z.object({ sha256: digest }),
      },
    },
    ({ params: { sha256 } }, reply) => {
      const bytes = reader.store.evidence.bytes(sha256);
      if (!bytes)
        throw new RouseError('not_found', `No evidence has the digest ${sha256}. It may have been pruned.`);
      // An agent wrote these bytes, so no browser may take them for a page.
      return reply
        .type('application/octet-stream')
        .header('content-disposition', `attachment; filename="${sha256}"`)
        .header('content-security-policy', 'sandbox')
        .send(bytes);
    },
  );

  app.post(
    '/api/sessions',
    {
      schema: {
        tags,
        summary: 'Create an HWLAB session, and queue it',
        body: newSession,
        response: { 201: run, default: errorBody },
      },
    },
    async (request, reply) => {
      const session = await client(request).createSession({
        ...request.body,
        skills: loadSkills(settings, liveMap.current).identity,
      });
      reply.code(201).header('location', `/api/runs/${session.id}`);
      return titled(session);
    },
  );
};
