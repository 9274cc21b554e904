// What a person says about a bead's change. No agent may call these.
import { z } from 'zod';
import { awaitedReview, beadChange } from '../../reports/review-schemas.ts';
import { asSeen, byId, nothing, PEOPLE, tool, type Operation } from '../operation.ts';

const MAX_REJECTION = 20_000;

const decision = { callers: PEOPLE, safeToRepeat: false };
const commit = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[0-9a-f]{7,64}$/, 'It must be the id of a commit, or at least its first 7 characters');

/** `reverting`: the bead's commit is now in the merge queue, to be taken out by the run `runId`. */
const sentBack = z.object({ beadId: z.string(), runId: z.string(), reverting: z.boolean() });

export const REVIEW_OPERATIONS = {
  reviews: { callers: PEOPLE, safeToRepeat: true, input: nothing, output: z.array(awaitedReview) },
  diff: {
    callers: PEOPLE,
    safeToRepeat: true,
    tool: tool('reads', `Gives a bead's change, with its commit, check and cost.`),
    input: byId,
    output: beadChange,
  },
  approve: {
    ...decision,
    tool: tool(
      'approves',
      'Lets a change that waits for review land. Give the commit that was read, so that no other can land in its place.',
    ),
    input: asSeen.extend({
      commit: commit.optional().describe('Refuse if the change is no longer this commit'),
    }),
    output: z.object({ beadId: z.string(), commit: z.string() }),
  },
  reject: {
    ...decision,
    tool: tool(
      'spends',
      'Sends a change back to its agent with what is to change, and first reverts it if it has landed.',
    ),
    input: asSeen.extend({ text: z.string().trim().min(1, 'Say what is to change').max(MAX_REJECTION) }),
    output: sentBack,
  },
  revert: {
    ...decision,
    tool: tool(
      'discards',
      `Takes a landed bead's commit out of the merge branch, through its queue, and parks the bead.`,
    ),
    input: asSeen,
    output: sentBack,
  },
} satisfies Record<string, Operation>;
