import { z } from 'zod';
import { count, time } from '../domain/schemas/common.ts';

export const queuedBead = z.object({
  beadId: z.string(),
  title: z.string(),
  runId: z.string(),
  branch: z.string(),
  /** `suspect`: its batch failed. `doubted`: it failed alone, and whose fault that is, is not known yet. */
  state: z.enum([
    'waiting',
    'checking',
    'suspect',
    'doubted',
    'kept',
    'behind',
    'review',
    'delivering',
    'landing',
  ]),
  submittedAt: time,
});
export type QueuedBead = z.infer<typeof queuedBead>;

export const queueStatus = z.object({
  repo: z.string(),
  branch: z.string(),
  base: z.object({ name: z.string(), ahead: count, behind: count }).optional(),
  seenAt: time.optional().describe('When a worker last looked at the branch'),
  tip: z.enum(['green', 'red', 'unchecked']),
  problem: z.string().optional().describe('What keeps work from landing'),
  submissions: count.describe('Not those in review or in a pull request'),
  checking: count.describe('Submissions that a job has in hand'),
  kept: count.describe('Submissions that wait for a red tip to be mended'),
});
export type QueueStatus = z.infer<typeof queueStatus>;
