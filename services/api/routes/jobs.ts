import { createBullBoard } from '@bull-board/api';
import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import { FastifyAdapter } from '@bull-board/fastify';
import { messageOf } from '../../../shared/support/errors.ts';
import { JOBS_PATH } from '../access/guard.ts';
import { sendError } from '../errors.ts';
import type { Routes } from './routes.ts';

/** Bull Board's page asks another site for its fonts. */
const REMOTE_LINK = /<link href="https:[^>]*>/g;

/** Bull Board decodes a name twice, so it cannot open a queue with `%` in it, as the encoded names of roles have. */
const boardName = (role: string): string => role.replaceAll('%', '％');

export const jobRoutes: Routes = async (app, { queues, liveMap }) => {
  const adapters = (): BullMQAdapter[] =>
    [...queues.all()].map(([role, queue]) =>
      Object.assign(new BullMQAdapter(queue, { readOnlyMode: true }), { getName: () => boardName(role) }),
    );
  const serverAdapter = new FastifyAdapter().setBasePath(JOBS_PATH);
  const uiConfig = {
    boardTitle: 'Rouse jobs',
    hideDocsLink: true,
    hideRedisDetails: true,
    showWorkers: false,
    miscLinks: [{ text: 'Dashboard', url: '/' }],
  };
  const board = createBullBoard({ queues: adapters(), serverAdapter, options: { uiConfig } });
  const follow = (): void => board.replaceQueues(adapters());
  liveMap.on('change', follow);
  app.addHook('onClose', async () => void liveMap.off('change', follow));

  app.addHook('onRequest', (request, reply, done) => {
    if (!['GET', 'HEAD'].includes(request.method))
      return sendError(reply, { code: 'refused', message: 'The jobs are read-only.' });
    if (!request.routeOptions.url?.startsWith(`${JOBS_PATH}/api`)) return done();
    queues.ping().then(
      () => done(),
      (error: unknown) => sendError(reply, { code: 'unavailable', message: messageOf(error) }),
    );
  });
  app.addHook('onSend', async (_, reply, payload) =>
    typeof payload === 'string' && String(reply.getHeader('content-type')).startsWith('text/html')
      ? payload.replace(REMOTE_LINK, '')
      : payload,
  );
  await app.register(serverAdapter.registerPlugin(), { prefix: JOBS_PATH });
};
