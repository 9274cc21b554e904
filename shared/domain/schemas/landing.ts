// What passes between the merge queue and the workers that do its jobs.
import { z } from 'zod';
import { count } from './common.ts';

export const commit = z
  .string()
  .regex(/^[0-9a-f]{40}(?:[0-9a-f]{24})?$/, 'It must be the full id of a commit');

/** A bead's change is the difference between `base` and `commit`, and nothing else. */
export const work = z.strictObject({
  commit,
  base: commit,
  changed: z.boolean(),
  /** Set once the commit is on the bead's branch: the first of the paths that it changes. */
  files: z.array(z.string()).optional(),
  /** What the agent left that git ignores, and that a check therefore does not see. */
  ignored: z.array(z.string()).optional(),
});
export type Work = z.infer<typeof work>;

/** The merge branch as a worker found it, after it had followed `base` if it could. */
export const survey = z.strictObject({
  tip: commit,
  /** Left out for a merge branch that is its own base. */
  base: z
    .strictObject({
      name: z.string(),
      commit,
      ahead: count.describe('Commits whose work `base` lacks'),
      beadIds: z.array(z.string()).optional().describe('The beads of the latest of those, the newest first'),
      behind: count.describe('Commits of `base` that the merge branch lacks'),
      /** Why it cannot follow. `foreign`: it was not cut from `base`. */
      problem: z.strictObject({ kind: z.enum(['conflict', 'foreign']), message: z.string() }).optional(),
    })
    .optional(),
});
export type Survey = z.infer<typeof survey>;

/** What git itself cannot tell a worker about how the merge branch has followed `base`. */
export const following = z.object({
  /** The name of the `base` that the branch was cut from, or that a person has decided to use it with. */
  accepted: z.string().optional(),
  /** The last commits at which workers have seen `base`, each under its name. The newest come last. */
  seen: z.array(z.object({ name: z.string(), commit })).optional(),
});
export type Following = z.infer<typeof following>;

/** What became of one submission when a worker tried to put it on the stack. */
export const placement = z.discriminatedUnion('kind', [
  // `commit` is the stack with this change on top. An `empty` one, such as one that the tip has already, adds no commit.
  // `work` is given if it is not what the run recorded, as after a salvage.
  z.strictObject({
    kind: z.literal('stacked'),
    commit,
    empty: z.boolean().optional(),
    work: work.optional(),
  }),
  // It changes these protected files, so it was left out.
  z.strictObject({ kind: z.literal('protected'), files: z.array(z.string()) }),
  // An earlier job has put it on the branch already.
  z.strictObject({ kind: z.literal('landed'), commit }),
  // It conflicts with the tip.
  z.strictObject({ kind: z.literal('conflict'), files: z.array(z.string()) }),
  // It conflicts with a stack that has not landed yet, and may never.
  z.strictObject({ kind: z.literal('deferred') }),
  // Its commit is no longer on its bead's branch.
  z.strictObject({ kind: z.literal('missing') }),
]);
export type Placement = z.infer<typeof placement>;

const checkResult = z.strictObject({
  commit,
  passed: z.boolean(),
  /** Such as `The check 'npm test' failed with status 1`. Left out where there is no `verify`. */
  summary: z.string().optional(),
  output: z.string(),
  /** The commit had passed before, so nothing was run. */
  reused: z.boolean().optional(),
});
export type CheckResult = z.infer<typeof checkResult>;

export const jobReport = z.strictObject({
  survey,
  /** The tip, or the earlier one that the job named if the branch still holds that. */
  onto: commit,
  /** For a `stack`, by run. */
  placements: z.array(z.tuple([z.string(), placement])),
  check: checkResult.optional(),
  /** For an `own` job: the beads that have landed since its work started. For a revert: those in its way. */
  landedSince: z.array(z.string()).optional(),
});
export type JobReport = z.infer<typeof jobReport>;
