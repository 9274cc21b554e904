// What is known of a bead's pull request, as workers, the ledger service and reports pass it on.
import { z } from 'zod';
import { count, time } from './common.ts';
import { commit } from './landing.ts';

export const pullLink = z.strictObject({ number: count, url: z.string() });
export type PullLink = z.infer<typeof pullLink>;

/** `commit`, on the pull request's branch, holds the change that the run submitted as `work`. */
export const pushedWork = z.strictObject({ runId: z.string(), work: commit, commit });

/** The branch on the remote that a bead's pull request is made from. */
export const pullBranch = z.object({ branch: z.string(), pushed: pushedWork.optional() });
export type PullBranch = z.infer<typeof pullBranch>;

/** Something that an agent must answer. Its `key` keeps it from being sent twice. */
const feedback = z.strictObject({ key: z.string(), text: z.string() });
export type Feedback = z.infer<typeof feedback>;

export const pullFinding = z.discriminatedUnion('kind', [
  z.strictObject({
    kind: z.literal('open'),
    /** What people with write access have asked for. */
    requests: z.array(feedback.extend({ author: z.string() })),
    /** Failed checks, and a conflict with `base`. */
    failures: z.array(feedback),
    /** What a person may want to know, and no agent is sent. */
    remarks: z.array(z.string()),
  }),
  z.strictObject({ kind: z.literal('merged'), commit }),
  // It was merged before the submitted work had reached it.
  z.strictObject({ kind: z.literal('merged-early') }),
  z.strictObject({ kind: z.literal('closed') }),
  // There is no pull request, and no change to make one of.
  z.strictObject({ kind: z.literal('none') }),
  // The work cannot be put on the pull request's branch.
  z.strictObject({ kind: z.literal('returned'), reason: z.string() }),
]);
export type PullFinding = z.infer<typeof pullFinding>;

export const pullRequestStatus = z.object({
  beadId: z.string(),
  url: z.string().optional(),
  state: z
    .enum(['pushing', 'open', 'revising', 'closing'])
    .describe('`revising`: the bead has gone back to its agent, or is parked'),
  readAt: time.optional(),
  remarks: z.array(z.string()),
  problem: z.string().optional().describe('Why the forge or the remote cannot be used'),
});
export type PullRequestStatus = z.infer<typeof pullRequestStatus>;
