// Everything that needs a person, in one list.
import { z } from 'zod';
import { count } from '../domain/schemas/common.ts';
import { pause } from '../domain/schemas/fleet.ts';
import { INBOX_KINDS } from './inbox.ts';
import { awaitedReview } from './review-schemas.ts';
import { nextRun, onResume, parked, question, version } from './schemas.ts';

const onBead = z.object({ beadId: z.string(), title: z.string(), version });
const onBranch = z.object({
  repo: z.string(),
  branch: z.string(),
  roles: z.array(z.string()).describe('Those whose work lands there. Resuming one has it looked at again'),
});

const inboxItem = z.discriminatedUnion('kind', [
  onBead.extend({
    kind: z.literal('question'),
    questions: z
      .array(question.pick({ author: true, text: true, askedAt: true }))
      .describe('One answer settles them all'),
    forwardedTo: question.shape.forwardedTo,
    parked: z.string().optional().describe('Why the bead is also parked. It needs a retry after the answer'),
    nextRun: nextRun.optional(),
  }),
  awaitedReview.extend({ kind: z.literal('review'), version }),
  parked.extend({ kind: z.literal('parked'), version, nextRun: nextRun.optional() }),
  onBead.extend({ kind: z.literal('unrouted'), labels: z.array(z.string()) }),
  z.object({
    kind: z.literal('paused'),
    role: z.string(),
    version,
    pause,
    ready: count.describe('Ready beads that wait for it'),
    onResume,
  }),
  onBranch.extend({ kind: z.literal('red-base'), output: z.string().describe('What the check printed') }),
  onBranch.extend({
    kind: z.literal('base-conflict'),
    base: z.string(),
    problem: z.enum(['conflict', 'foreign']).describe('foreign: the branch was not cut from its base'),
    message: z.string(),
    unpaused: z
      .object({ role: z.string(), version })
      .optional()
      .describe('The first of the roles that is not paused. A paused one has an item of its own'),
  }),
]);
export type InboxItem = z.infer<typeof inboxItem>;

export const inbox = z.object({
  total: count,
  counts: z.record(z.enum(INBOX_KINDS), count).describe('With the items that the limit leaves out'),
  items: z.array(inboxItem),
});
export type Inbox = z.infer<typeof inbox>;
