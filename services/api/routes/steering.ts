// What a person does to beads, runs and roles.
import type { z } from 'zod';
import { CATALOG } from '../../../shared/protocol/catalog.ts';
import { droppingOf } from '../../../shared/reports/dropping.ts';
import { requireStanding } from '../../../shared/store/view/view.ts';
import { comment, words } from '../schemas/beads.ts';
import { byId, byRole } from '../schemas/common.ts';
import { answers, type Routes } from './routes.ts';

const tags = ['Steering'];

/** The body of an action that needs none. */
const asSeen = CATALOG.retry.input.omit({ id: true }).nullish();

function onBead<Body extends z.ZodType, Answer extends z.ZodType>(
  summary: string,
  body: Body,
  answer: Answer,
): {
  schema: {
    tags: string[];
    summary: string;
    params: typeof byId;
    body: Body;
    response: ReturnType<typeof answers<Answer>>;
  };
} {
  return { schema: { tags, summary, params: byId, body, response: answers(answer) } };
}

export const steeringRoutes: Routes = async (app, { reader, client, actor }) => {
  const { edit, tell, retry, cancel, reopen, drop } = CATALOG;

  app.post(
    '/api/beads/:id/edit',
    onBead(
      `Correct a bead's title, description, labels or priority`,
      edit.input.omit({ id: true }),
      edit.output,
    ),
    (request) => client(request).edit({ ...request.params, ...request.body }),
  );

  app.post('/api/beads/:id/comment', onBead('Comment on a bead', words, comment), (request) =>
    client(request).comment({ ...request.params, ...request.body }),
  );

  app.post(
    '/api/beads/:id/answer',
    onBead(`Answer all of a bead's open questions`, words, comment),
    (request) => client(request).comment({ ...request.params, ...request.body, kind: 'ANSWER' }),
  );

  app.post(
    '/api/beads/:id/tell',
    onBead(
      `Give a bead's agent a note, which it sees before its work lands`,
      tell.input.omit({ id: true }),
      tell.output,
    ),
    (request) => client(request).tell({ ...request.params, ...request.body }),
  );

  app.post(
    '/api/beads/:id/retry',
    onBead('Reopen a parked bead and the parked beads under it, or end its backoff', asSeen, retry.output),
    (request) => client(request).retry({ ...request.params, ...request.body }),
  );

  app.post(
    '/api/beads/:id/cancel',
    onBead('Park a bead and the beads under it, and stop their runs', asSeen, cancel.output),
    (request) => {
      const { id } = requireStanding(reader.store.view, request.params.id).bead;
      return client(request).cancel({ id, ...request.body });
    },
  );

  app.post(
    '/api/runs/:id/cancel',
    onBead('Stop a run, and park its bead', asSeen, cancel.output),
    (request) => {
      const { id } = reader.store.runs.require(request.params.id);
      return client(request).cancel({ id, ...request.body });
    },
  );

  app.post(
    '/api/beads/:id/reopen',
    onBead('Open a closed bead again', reopen.input.omit({ id: true }).nullish(), reopen.output),
    (request) => client(request).reopen({ ...request.params, ...request.body }),
  );

  app.get(
    '/api/beads/:id/drop',
    {
      schema: {
        tags,
        summary: 'What dropping a bead would do',
        params: byId,
        response: answers(drop.output),
      },
    },
    ({ params }) => reader.store.db.snapshot(() => droppingOf(reader.store, params.id, actor)),
  );

  app.post(
    '/api/beads/:id/drop',
    onBead('Park what waits for a bead, then close it and its children as Dropped', asSeen, drop.output),
    (request) => client(request).drop({ ...request.params, ...request.body }),
  );

  for (const [action, verb] of [
    ['pause', 'Pause'],
    ['resume', 'Resume'],
  ] as const) {
    const schema = { tags, body: asSeen, response: answers(CATALOG[action].output) };
    app.post(`/api/${action}`, { schema: { ...schema, summary: `${verb} every role` } }, (request) =>
      client(request)[action]({ ...request.body }),
    );
    app.post(
      `/api/roles/:role/${action}`,
      { schema: { ...schema, summary: `${verb} a role`, params: byRole } },
      (request) => client(request)[action]({ ...request.params, ...request.body }),
    );
  }
};
