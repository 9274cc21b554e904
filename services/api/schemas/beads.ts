import { z } from 'zod';
import { BEAD_STATES } from '../../../shared/domain/bead.ts';
import { MAX_LABEL_BYTES, MAX_TEXT_BYTES, MAX_TITLE_BYTES } from '../../../shared/domain/limits.ts';
import type { Parked, Question } from '../../../shared/reports/inbox.ts';
import { WHY_CODES, type Why } from '../../../shared/reports/why.ts';
import { fitsIn, listOf, paging, text, time } from './common.ts';

export const card = z.object({
  id: z.string(),
  title: z.string(),
  status: z.string().describe(`bd's own status`),
  state: z.enum(BEAD_STATES).describe('Where it stands, given its blockers'),
  priority: z.number(),
  issue_type: z.string(),
  assignee: z.string().optional(),
  labels: z.array(z.string()),
  created_at: time,
  closed_at: time.optional(),
  asking: z.boolean().describe('It has an open question'),
  parked: z.boolean().describe('The fleet has given up on it until a person retries it'),
});
export type Card = z.infer<typeof card>;

export const comment = z.object({ author: z.string(), text: z.string(), created_at: time });

const relation = card.extend({ type: z.string().describe('The type of the edge, such as blocks') });

export const bead = card
  .extend({
    description: z.string().optional(),
    created_by: z.string().optional(),
    close_reason: z.string().optional(),
    comments: z.array(comment),
    dependsOn: z.array(relation),
    dependents: z.array(relation).describe('At most 200'),
  })
  .loose()
  .describe(`A bead, with every other field that it has under bd's name`);
export type BeadDetail = z.infer<typeof bead>;

export const beadQuery = paging.extend({
  state: z.enum(BEAD_STATES).optional(),
  status: z.string().optional(),
  label: z.string().optional(),
  assignee: z.string().optional(),
  parent: z.string().optional(),
  search: z.string().max(200).optional().describe('Text in the id or the title'),
});

export const newBead = z.strictObject({
  title: text(MAX_TITLE_BYTES),
  description: z
    .string()
    .refine(...fitsIn(MAX_TEXT_BYTES))
    .optional(),
  labels: listOf(text(MAX_LABEL_BYTES), 100).optional(),
  priority: z.int().min(0).max(4).optional().describe('0 is the highest; 2 unless given'),
  dependsOn: listOf(z.string().min(1).max(255), 500).optional(),
});
export type NewBead = z.infer<typeof newBead>;

export const answer = z.strictObject({ text: text(MAX_TEXT_BYTES) });

export const why = z.object({
  code: z.enum(WHY_CODES),
  summary: z.string(),
  next: z.string().optional(),
  chain: z.array(z.string()).optional().describe('The blockers, with the one at the root last'),
}) satisfies z.ZodType<Why>;

export const graphQuery = z.strictObject({
  around: z.string().optional().describe('A bead to start from; otherwise, unfinished work'),
  limit: z.coerce.number().int().min(1).max(500).default(100),
});

export const graph = z.object({
  nodes: z.array(card),
  edges: z.array(z.object({ id: z.string(), dependsOn: z.string(), type: z.string() })),
  truncated: z.boolean(),
});
export type Graph = z.infer<typeof graph>;

export const question = z.object({
  beadId: z.string(),
  title: z.string(),
  author: z.string(),
  text: z.string(),
  askedAt: time,
  forwardedTo: z.string().optional().describe('The bead that puts it to another role'),
}) satisfies z.ZodType<Question>;

export const parked = z.object({
  beadId: z.string(),
  title: z.string(),
  reason: z.string(),
  attempts: z.int(),
}) satisfies z.ZodType<Parked>;
