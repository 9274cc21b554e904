import type { FastifyRequest } from 'fastify';
import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import type { z } from 'zod';
import type { PlanItem } from '../../../shared/domain/schemas/beads.ts';
import type { Client } from '../../../shared/protocol/client.ts';
import type { ServiceContext } from '../../../shared/service-context.ts';
import type { Guard } from '../access/guard.ts';
import type { QueueReader } from '../queue-reader.ts';
import type { Reader } from '../reader.ts';
import { errorBody } from '../schemas/common.ts';

/** Reads a Markdown plan. Its errors name `source` and the line. */
export type PlanParser = (text: string, source: string) => PlanItem[];

export interface Parts extends Pick<ServiceContext, 'liveMap' | 'settings' | 'log'> {
  /** Whose name the ledger records for what is done through the API. */
  actor: string;
  guard: Guard;
  reader: Reader;
  queues: QueueReader;
  /** Makes the one write that an HTTP request asks for. See idempotency.ts. */
  client: (request: FastifyRequest) => Client;
  parsePlan: PlanParser;
}

export type Routes = FastifyPluginAsyncZod<Parts>;

export function answers<Body extends z.ZodType>(body: Body): { 200: Body; default: typeof errorBody } {
  return { 200: body, default: errorBody };
}
