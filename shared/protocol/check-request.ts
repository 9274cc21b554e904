import { z } from 'zod';
import { name } from '../domain/schemas/common.ts';
import { RouseError } from '../support/errors.ts';
import { oneLine } from '../support/text.ts';
import { CATALOG, type OperationName } from './catalog.ts';
import { requireProtocol, type Request } from './client.ts';
import type { CallerKind } from './operation.ts';

const caller = z.object({
  actor: name,
  /** The run whose agent is calling. Its worker sets this, never the agent. */
  run: name.optional(),
  /** The caller is the watcher or a worker. */
  service: z.boolean().optional(),
  /** The same for every repeat of a request. */
  request: name,
  /** The caller never repeats a request, so its answer need not be kept. */
  once: z.boolean().optional(),
});
export type Caller = z.infer<typeof caller>;

const envelope = z.object({ operation: name, input: z.unknown(), caller });

const WHO: Record<CallerKind, string> = {
  agent: 'an agent, which may only work on beads',
  person: 'a command or the API',
  service: 'a worker or the watcher',
};

function parse<T>(schema: z.ZodType<T>, value: unknown, subject: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const { path = [], message = '' } = result.error.issues[0] ?? {};
  const fault = [path.join('.'), message].filter(Boolean).join(': ');
  throw new RouseError('invalid', `${subject} is not valid: ${oneLine(fault, 300)}`);
}

/** Checks what arrived from another process: its version, its operation, who may call that, and its input. */
export function checkRequest(received: unknown): Request {
  const { protocol } = Object(received) as { protocol?: unknown };
  // The version comes first, since another version's request may have another shape.
  requireProtocol(protocol, 'caller');
  const { operation: op, input, caller: from } = parse(envelope, received, 'The request');
  if (!Object.hasOwn(CATALOG, op)) throw new RouseError('invalid', `There is no operation '${oneLine(op)}'.`);
  const operation = CATALOG[op as OperationName];
  const kind = from.run !== undefined ? 'agent' : from.service ? 'service' : 'person';
  if (!operation.callers.includes(kind)) throw new RouseError('refused', `'${op}' is not for ${WHO[kind]}.`);
  return {
    protocol,
    operation: op as OperationName,
    input: parse<unknown>(operation.input, input, `The input of '${op}'`),
    caller: from,
  };
}
