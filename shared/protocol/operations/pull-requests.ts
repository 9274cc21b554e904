// A worker's check slot asks for a job on a pull request, does it with git and the forge, and says what it found.
import { z } from 'zod';
import { policySchema } from '../../config/map-entry.ts';
import { name } from '../../domain/schemas/common.ts';
import { spend } from '../../domain/schemas/fleet.ts';
import { commit } from '../../domain/schemas/landing.ts';
import { pullBranch, pullFinding, pullLink, pushedWork } from '../../domain/schemas/pull-requests.ts';
import { byJob, SERVICES, type Operation } from '../operation.ts';
import { change } from './landing.ts';

const job = pullBranch.extend({
  /** `push` makes or updates the pull request and then reads it. `close` withdraws it. */
  kind: z.enum(['push', 'read', 'close']),
  beadId: z.string(),
  policy: policySchema,
  link: pullLink.optional(),
  /** The keys of the feedback that the agent has been sent. */
  sent: z.array(z.string()),
  /** For `push`: the change, the commit of `base` that it passed on, and what the bead has cost so far. */
  delivery: z.object({ change, onto: commit, spend }).optional(),
});
export type ForgeJob = z.infer<typeof job>;

const report = z.strictObject({
  link: pullLink.optional(),
  pushed: pushedWork.optional(),
  finding: pullFinding,
});
export type ForgeReport = z.infer<typeof report>;

export const PULL_REQUEST_OPERATIONS = {
  /** Null if no pull request of the role is due. The worker chooses `jobId`, and renews its lease. */
  startForgeJob: {
    callers: SERVICES,
    safeToRepeat: false,
    input: byJob.extend({ role: name }),
    output: job.nullable(),
  },
  finishForgeJob: {
    callers: SERVICES,
    safeToRepeat: true,
    input: byJob.extend({ report }),
    output: z.void(),
  },
  /** Gives a job back: with a `fault` of git or the forge, or with none because the worker is stopping. */
  abandonForgeJob: {
    callers: SERVICES,
    safeToRepeat: true,
    input: byJob.extend({
      fault: z.string().optional(),
      /** The forge's rate limit allows no request for this long. */
      waitSeconds: z.number().min(0).optional(),
    }),
    output: z.void(),
  },
} satisfies Record<string, Operation>;
