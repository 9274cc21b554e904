// What the API adds to the shared definitions of beads: its queries, and the shapes of its pages.
import { z } from 'zod';
import * as domain from '../../../shared/domain/schemas/beads.ts';
import { spend } from '../../../shared/domain/schemas/fleet.ts';
import { CATALOG } from '../../../shared/protocol/catalog.ts';
import { nextRun, version } from '../../../shared/reports/schemas.ts';
import { paging } from './common.ts';

export const card = z
  .object(domain.bead.shape)
  .pick({
    id: true,
    title: true,
    status: true,
    priority: true,
    issue_type: true,
    assignee: true,
    created_at: true,
    closed_at: true,
  })
  .extend({
    state: domain.beadState,
    labels: z.array(z.string()),
    asking: z.boolean().describe('It has an open question'),
    parked: z.boolean().describe('The fleet has given up on it until a person retries it'),
    unrouted: z.boolean().describe('It is ready, but no agent of the map takes its labels'),
  });
export type Card = z.infer<typeof card>;

export const comment = z.object(domain.comment.shape).pick({ author: true, text: true, created_at: true });

const relation = card.extend({ type: z.string().describe('The type of the edge, such as blocks') });

export const bead = domain.bead
  .pick({ description: true, created_by: true, close_reason: true })
  .extend({
    ...card.shape,
    version,
    design: z.string().optional(),
    notes: z.string().optional(),
    acceptance_criteria: z.string().optional(),
    spent: spend.describe('By its own runs'),
    nextRun: nextRun.optional().describe('Left out if no role takes it'),
    comments: z.array(comment),
    dependsOn: z.array(relation),
    dependents: z.array(relation).describe('At most 200'),
    hasChange: z.boolean().describe('A run on it has changed a repository'),
  })
  .describe(`A bead, with every other field that it has under bd's name`);
export type BeadDetail = z.infer<typeof bead>;

export const beadQuery = CATALOG.list.input
  .pick({ state: true, status: true, label: true, assignee: true, parent: true, search: true })
  .extend(paging.shape);

export const newBead = CATALOG.add.input.pick({
  title: true,
  description: true,
  labels: true,
  priority: true,
  dependsOn: true,
});
export type NewBead = z.infer<typeof newBead>;

export const words = CATALOG.comment.input.pick({ text: true, expected: true });

export const nextRunQuery = z.strictObject({
  labels: z.string().max(4096).default('').describe('Between commas'),
});
