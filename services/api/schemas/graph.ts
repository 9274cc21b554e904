import { z } from 'zod';
import { count } from '../../../shared/domain/schemas/common.ts';
import { card } from './beads.ts';

export const graphQuery = z.strictObject({
  around: z.string().optional().describe('A bead, with all that is linked to it or was planned with it'),
  under: z.string().optional().describe('A bead, with its descendants alone'),
  since: z.iso
    .datetime()
    .optional()
    .describe('Without either of those, the graph is around unfinished work and what closed after this time'),
  limit: z.coerce.number().int().min(1).max(1000).default(100),
});
export type GraphQuery = z.infer<typeof graphQuery>;

export const graph = z.object({
  nodes: z.array(card).describe('The oldest first'),
  edges: z.array(z.object({ id: z.string(), dependsOn: z.string(), type: z.string() })),
  truncated: z.boolean().describe('More beads belong in it than there was room for'),
  leftOut: z.object({ done: count, unfinished: count }).describe(`The rest of the ledger's work`),
  since: z.string().describe('Give it back, and beads that close from now on stay in the graph'),
});
export type Graph = z.infer<typeof graph>;
