// A worker's check slot asks for a job, reports what it found and, if it is told to, moves the merge branch.
import { z } from 'zod';
import { policySchema } from '../../config/map-entry.ts';
import { name, time } from '../../domain/schemas/common.ts';
import { commit, following, jobReport, survey, work } from '../../domain/schemas/landing.ts';
import { byJob, byRun, SERVICES, type Operation } from '../operation.ts';

/** One submission, with all that its commit on the merge branch is made from. */
export const change = z.object({
  runId: z.string(),
  beadId: z.string(),
  title: z.string(),
  reason: z.string().optional(),
  actor: z.string(),
  submittedAt: time,
  /** Left out for work that release 0.1.0 had pushed, which is whatever its bead's branch holds. */
  work: work.optional(),
  /** In place of `work`: the commits of the merge branch to take out, the newest first. */
  reverts: z.array(commit).optional(),
  /** It is yet to be searched for changes to protected files. */
  screen: z.boolean(),
  /** Commits for it that may be on the merge branch already. */
  pushed: z.array(commit),
});
export type Change = z.infer<typeof change>;

const job = z.object({
  kind: z.enum(['stack', 'tip', 'own', 'follow']),
  policy: policySchema,
  onto: commit.optional(),
  changes: z.array(change),
  /** Commits that have passed this check. */
  green: z.array(commit),
  /** The files that steer the agents, as paths from the top of the repository. */
  ownFiles: z.array(z.string()),
  /** The check's ROUSE_BEAD_ID, with `batch: 1`. */
  beadId: z.string().optional(),
});
export type LandingJob = z.infer<typeof job>;

const once = { callers: SERVICES, safeToRepeat: false };
const repeatable = { callers: SERVICES, safeToRepeat: true };

export const LANDING_OPERATIONS = {
  /** Pins a run's work. It comes before the push, so that finished work is known whenever its worker dies. */
  recordWork: { ...repeatable, input: byRun.extend({ work }), output: z.void() },
  /** Says how a run found the merge branch when it started. */
  recordSurvey: { ...repeatable, input: byRun.extend({ survey }), output: z.void() },
  /** Says where `base` is. It comes before the branch moves there, so that no crash can hide what was followed. */
  recordBase: {
    ...repeatable,
    input: z.strictObject({ label: name, repoFrom: name.optional(), base: z.strictObject({ name, commit }) }),
    output: following,
  },
  /** Null if the role's queues have nothing for a check slot. The worker chooses `jobId`, and renews its lease. */
  startLandingJob: { ...once, input: byJob.extend({ role: name }), output: job.nullable() },
  /** Ends the job, unless the answer is to move the branch to the commit that passed. */
  reportLandingJob: {
    ...once,
    input: byJob.extend({ report: jobReport }),
    output: z.object({ land: z.boolean() }),
  },
  /** `landed` is false if someone else moved the branch first, and `survey` then counts for nothing. */
  finishLanding: { ...once, input: byJob.extend({ landed: z.boolean(), survey }), output: z.void() },
  /** Gives a job back: because git failed, or with no `fault` because the worker is stopping. */
  abandonLandingJob: {
    ...repeatable,
    input: byJob.extend({ fault: z.string().optional() }),
    output: z.void(),
  },
} satisfies Record<string, Operation>;
