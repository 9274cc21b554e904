import { z } from 'zod';
import { count, text } from '../../../shared/domain/schemas/common.ts';
import { expected } from '../../../shared/protocol/operation.ts';
import { nextRun, version } from '../../../shared/reports/schemas.ts';
import { card } from './beads.ts';

/** The fleet waits while a pasted plan is read. `rouse plan` takes larger ones. */
const MAX_PLAN_BYTES = 256 * 1024;

export const pastedPlan = z.strictObject({
  text: text(MAX_PLAN_BYTES).describe('Markdown, as for `rouse plan`'),
  name: text(255)
    .optional()
    .describe('Items of plans with one name are added once. Unless given, it is the same for the same text'),
});
export type PastedPlan = z.infer<typeof pastedPlan>;

export const planToApply = pastedPlan.extend({ expected });

export const plan = z.object({
  name: z.string(),
  version,
  notes: z
    .array(z.string())
    .describe('Lines that were not applied, such as an order that was not understood'),
  beads: z.array(
    z.object({
      id: z.string().describe('In a preview, a new bead has `line N`'),
      line: count,
      title: z.string(),
      labels: z.array(z.string()),
      priority: z.int(),
      fate: z.enum(['new', 'existing', 'done']).describe('done: it is ticked, so its bead is closed'),
      differs: z
        .array(z.string())
        .describe(`What the item states and its bead lacks. The ledger's values stand`),
      nextRun: nextRun.optional(),
    }),
  ),
  edges: z.array(z.object({ id: z.string(), dependsOn: z.string() })),
  outside: z.array(card).describe('The beads of the ledger that it waits for'),
});
export type Plan = z.infer<typeof plan>;
