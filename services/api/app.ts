import helmet from '@fastify/helmet';
import swagger from '@fastify/swagger';
import swaggerUi from '@fastify/swagger-ui';
import Fastify, { type FastifyError, type FastifyInstance, type FastifyServerFactory } from 'fastify';
import { jsonSchemaTransform, serializerCompiler, validatorCompiler } from 'fastify-type-provider-zod';
import { oneLine } from '../../shared/support/text.ts';
import { DOCS_PATH } from './access/guard.ts';
import { answerError, MAX_BODY_MIB, sendError } from './errors.ts';
import { takeIdempotencyKey } from './idempotency.ts';
import { beadRoutes } from './routes/beads.ts';
import { dashboardRoutes } from './routes/dashboard.ts';
import { eventRoutes } from './routes/events.ts';
import { fleetRoutes } from './routes/fleet.ts';
import { healthRoutes } from './routes/health.ts';
import { inboxRoutes } from './routes/inbox.ts';
import { jobRoutes } from './routes/jobs.ts';
import { loginRoutes } from './routes/login.ts';
import { metricRoutes } from './routes/metrics.ts';
import { planRoutes } from './routes/plans.ts';
import { reportRoutes } from './routes/report.ts';
import { reviewRoutes } from './routes/review.ts';
import type { Parts, Routes } from './routes/routes.ts';
import { runRoutes } from './routes/runs.ts';
import { steeringRoutes } from './routes/steering.ts';

const SELF = `'self'`;
const NONE = `'none'`;

const data: Routes = async (app, parts) => {
  app.addHook('onRequest', (_, reply, done) => {
    const { syncedAt = 'never' } = parts.reader;
    reply.headers({
      'cache-control': 'no-store',
      'x-content-type-options': 'nosniff',
      'rouse-synced-at': syncedAt,
    });
    done();
  });
  app.addHook('onRoute', takeIdempotencyKey);
  for (const routes of [
    fleetRoutes,
    inboxRoutes,
    planRoutes,
    reportRoutes,
    beadRoutes,
    runRoutes,
    steeringRoutes,
    reviewRoutes,
    eventRoutes,
    metricRoutes,
  ])
    await app.register(routes, parts);
};

/** Lets "Execute" use the dashboard's login. Its source is sent to the browser, so it can name nothing of this module. */
function withTicket(request: Record<string, unknown>): Record<string, unknown> {
  const browser = globalThis as unknown as { localStorage: { getItem(key: string): string | null } };
  const ticket = browser.localStorage.getItem('rouse-ticket');
  if (ticket) (request.headers as Record<string, string>).Authorization ??= `Bearer ${ticket}`;
  return request;
}

const pages: Routes = async (app, parts) => {
  await app.register(helmet, {
    // Rouse speaks plain HTTP. Whatever adds TLS decides these.
    hsts: false,
    contentSecurityPolicy: {
      useDefaults: false,
      directives: {
        defaultSrc: [SELF],
        styleSrc: [SELF, `'unsafe-inline'`],
        imgSrc: [SELF, 'data:'],
        baseUri: [SELF],
        formAction: [NONE],
        objectSrc: [NONE],
        frameAncestors: [NONE],
      },
    },
  });
  await app.register(swaggerUi, {
    routePrefix: DOCS_PATH,
    theme: { title: 'Rouse API' },
    uiConfig: { layout: 'BaseLayout', requestInterceptor: withTicket },
  });
  for (const routes of [jobRoutes, dashboardRoutes]) await app.register(routes, parts);
};

export function buildApp(parts: Parts, serverFactory?: FastifyServerFactory): FastifyInstance {
  const { guard, log } = parts;
  const app = Fastify({
    serverFactory,
    bodyLimit: MAX_BODY_MIB * 2 ** 20,
    routerOptions: { maxParamLength: 1024 },
    frameworkErrors: (error, _, reply) => answerError(error, reply, log),
  });
  app.setValidatorCompiler(validatorCompiler).setSerializerCompiler(serializerCompiler);
  app.removeContentTypeParser('text/plain');
  app.setErrorHandler<FastifyError>((error, _, reply) => answerError(error, reply, log));
  app.setNotFoundHandler(({ method, url }, reply) =>
    sendError(reply, {
      code: 'not_found',
      message: `There is no route ${method} ${oneLine(url)}. See ${DOCS_PATH}.`,
    }),
  );
  app.addHook('onRequest', guard.check);
  if (log.isLevelEnabled('debug')) {
    app.addHook('onResponse', async ({ method, url }, { statusCode, elapsedTime }) =>
      log.debug(`${method} ${url.split('?', 1).join()} ${statusCode} in ${elapsedTime.toFixed(1)} ms`),
    );
  }
  void app.register(swagger, {
    transform: jsonSchemaTransform,
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Rouse', version: '1' },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
      security: [{ token: [] }],
    },
  });
  for (const routes of [healthRoutes, loginRoutes, data, pages]) void app.register(routes, parts);
  return app;
}
