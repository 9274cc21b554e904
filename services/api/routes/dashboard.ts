import fastifyStatic from '@fastify/static';
import type { FastifyReply } from 'fastify';
import { packagePath } from '../../../shared/support/package.ts';
import { isVisit } from '../access/guard.ts';
import type { Routes } from './routes.ts';

const PAGES = ['/', '/beads', '/beads/:id', '/graph', '/plan', '/runs', '/runs/:id', '/inbox', '/review/:id'];

/** The dashboard's own files hold no data, and a browser needs them in order to log in. */
export const dashboardRoutes: Routes = async (app) => {
  await app.register(fastifyStatic, {
    root: packagePath('dist/dashboard'),
    serve: false,
    suppressWarning: true,
  });
  const options = { config: { access: 'public' }, schema: { hide: true } } as const;
  const sendPage = (reply: FastifyReply): FastifyReply =>
    reply.header('cache-control', 'no-cache').sendFile('index.html', { cacheControl: false });
  for (const path of PAGES) app.get(path, options, (_, reply) => sendPage(reply));
  // The dashboard itself says so if it has no such page.
  app.get('/*', { ...options, config: { access: 'visit' } }, (request, reply) =>
    isVisit(request) ? sendPage(reply) : reply.callNotFound(),
  );
  app.get<{ Params: { file: string } }>('/assets/:file', options, ({ params }, reply) =>
    reply.sendFile(params.file, packagePath('dist/dashboard/assets'), { immutable: true, maxAge: '1y' }),
  );
};
