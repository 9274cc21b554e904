import { z } from 'zod';
import { count, time } from '../domain/schemas/common.ts';
import { spend } from '../domain/schemas/fleet.ts';
import { version } from './schemas.ts';

/** Work that has passed its check, and waits for a person. */
export const awaitedReview = z.object({
  beadId: z.string(),
  title: z.string(),
  commit: z.string(),
  reason: z.string().describe('Why a person is asked'),
  askedAt: time,
});
export type AwaitedReview = z.infer<typeof awaitedReview>;

const changedFile = z.object({
  path: z.string(),
  status: z.enum(['added', 'deleted', 'renamed', 'changed']),
  added: count,
  removed: count,
  generated: z.boolean().describe('Its name is that of a lockfile or a build product'),
  protected: z.boolean(),
  patch: z.string(),
});
export type ChangedFile = z.infer<typeof changedFile>;

export const changedFiles = z.object({
  files: z.array(changedFile),
  incomplete: z.boolean().describe('The diff was too large to keep whole, or was not kept. Read it with git'),
});
export type ChangedFiles = z.infer<typeof changedFiles>;

/** A bead's latest change, with what a reviewer wants to know of it. */
export const beadChange = z.object({
  beadId: z.string(),
  title: z.string(),
  version,
  runId: z.string(),
  commit: z.string(),
  base: z.string(),
  /** `queued`: it is being checked or landed. `unmerged`: it is only on its bead's branch. */
  state: z.enum(['review', 'queued', 'landed', 'reverting', 'reverted', 'unmerged']),
  reason: z.string().optional().describe('Why it waits for a review, or why it did not land'),
  summary: z.string().optional().describe(`The agent's close reason`),
  check: z.object({ passed: z.boolean(), summary: z.string(), output: z.string() }).optional(),
  approval: z.object({ by: z.string(), at: time }).optional(),
  spend: spend.describe('Of all runs on the bead and on the beads that descend from it'),
  ...changedFiles.shape,
});
export type BeadChange = z.infer<typeof beadChange>;
