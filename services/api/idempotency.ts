// Makes every POST safe to send twice. Requests with one Idempotency-Key become one request of the ledger service,
// which does it once and gives each the same answer.
import type { FastifyRequest, RouteOptions } from 'fastify';
import { z } from 'zod';
import { sha256 } from '../../shared/support/ids.ts';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** The key alone names the request. Otherwise the same key with another address or body is another request. */
    keyIgnoresBody?: boolean;
  }
}

const HEADER = 'idempotency-key';
const headers = z.looseObject({
  [HEADER]: z.string().min(1).max(255).optional().describe('Requests with one key take effect once'),
});

export function takeIdempotencyKey(route: RouteOptions): void {
  if (route.method === 'POST') route.schema = { ...route.schema, headers };
}

export function requestIdOf({
  headers: { [HEADER]: key },
  routeOptions,
  url,
  body,
}: FastifyRequest): string | undefined {
  if (typeof key !== 'string') return undefined;
  const identity = routeOptions.config.keyIgnoresBody ? key : JSON.stringify([key, url, body]);
  return `api-${sha256(identity).slice(0, 32)}`;
}
