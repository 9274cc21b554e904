// Each operation of the catalog that has a `tool` entry, as a tool. Most take its input and give its output as JSON.
import type { z } from 'zod';
import { CATALOG, type OperationName } from '../../shared/protocol/catalog.ts';
import type { Client } from '../../shared/protocol/client.ts';
import type { CallerKind, Operation, ToolEntry } from '../../shared/protocol/operation.ts';
import { ADAPTERS } from './adapters.ts';

export interface Tool extends ToolEntry, Pick<Operation, 'safeToRepeat'> {
  name: string;
  input: z.ZodObject;
  /** A result that is not text is sent as JSON. */
  call(client: Client, input: Record<string, unknown>): Promise<unknown>;
}

/** Leaving a tool out only spares a model a refusal: it is the ledger service that enforces `callers`. */
export function toolsFor(caller: CallerKind): Tool[] {
  return (Object.entries(CATALOG) as [OperationName, Operation][]).flatMap(([name, operation]) => {
    const { tool, callers, safeToRepeat, input } = operation;
    if (!tool || !callers.includes(caller)) return [];
    const call: Tool['call'] = (client, given) => client[name](given as never);
    return { name, ...tool, safeToRepeat, input: input as z.ZodObject, call, ...ADAPTERS[name] };
  });
}
