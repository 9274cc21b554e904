import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import type { z } from 'zod';
import type { Client } from '../../../shared/protocol/client.ts';
import type { ServiceContext } from '../../../shared/service-context.ts';
import type { Guard } from '../access/guard.ts';
import type { QueueReader } from '../queue-reader.ts';
import type { Reader } from '../reader.ts';
import { errorBody } from '../schemas/common.ts';

export interface Parts extends Pick<ServiceContext, 'liveMap' | 'settings' | 'log'> {
  guard: Guard;
  reader: Reader;
  queues: QueueReader;
  /** Every write goes through it. Calls with the same `request` take effect once. */
  client: (request?: string) => Client;
}

export type Routes = FastifyPluginAsyncZod<Parts>;

export function answers<Body extends z.ZodType>(body: Body): { 200: Body; default: typeof errorBody } {
  return { 200: body, default: errorBody };
}
