import { z } from 'zod';
import { BEAD_STATES } from '../../../shared/domain/bead.ts';
import { OUTCOMES } from '../../../shared/domain/run.ts';
import { RUNNER_NAMES } from '../../../shared/domain/runner-kinds.ts';
import { LEDGER_KINDS } from '../../../shared/domain/source.ts';
import { paging, time } from './common.ts';
import { skills } from './runs.ts';

const epochMs = z.number().describe('Epoch milliseconds');
const counts = z.record(z.enum([...BEAD_STATES, 'total']), z.int());

const spend = z.object({
  runs: z.int(),
  tokens: z.number(),
  dollars: z.number().describe('Of the runs that gave a price'),
  unpriced: z.int().describe('Runs that used tokens and gave no price'),
});
export type Spend = z.infer<typeof spend>;

const role = z.object({
  role: z.string(),
  runner: z.enum(RUNNER_NAMES),
  labels: z.array(z.string()),
  ready: z.int(),
  running: z.int(),
  replicas: z.int(),
  slots: z.int(),
  pause: z
    .object({
      kind: z.enum(['manual', 'consent', 'fault', 'budget']),
      reason: z.string(),
      until: epochMs.optional(),
    })
    .optional(),
  today: spend,
  budget: spend.omit({ unpriced: true }).partial(),
});
export type Role = z.infer<typeof role>;

export const status = z.object({
  ledger: z.object({
    kind: z.enum(LEDGER_KINDS),
    dir: z.string(),
    holder: z.string().optional().describe('The ledger service that holds the lock, if one is alive'),
    syncedAt: time.optional().describe('When what the API reads was last known to equal the ledger'),
    error: z.string().optional(),
    bdVersion: z.string().optional(),
  }),
  counts,
  labels: z.record(z.string(), counts),
  roles: z.array(role),
  unrouted: z.int().describe('Ready beads whose labels are in no entry of the map'),
  questions: z.int(),
  parked: z.int(),
  notices: z.array(z.object({ at: time, beadId: z.string(), message: z.string() })),
});
export type Status = z.infer<typeof status>;

export const readiness = z.object({ ready: z.boolean(), problems: z.array(z.string()) });

export const activityQuery = z.strictObject({
  minutes: z.coerce.number().int().min(1).max(525_600).default(60).describe('How far back to go'),
  bucketMinutes: z.coerce.number().int().min(1).max(10_080).default(1),
});

export const activity = z.object({
  items: z.array(
    spend.extend({
      at: epochMs,
      role: z.string(),
      outcome: z.enum(OUTCOMES),
      runMs: z.number(),
      waitMs: z.number(),
    }),
  ),
});
export type Activity = z.infer<typeof activity>;

export const depths = z.object({
  items: z.array(z.object({ role: z.string(), waiting: z.int(), active: z.int() })),
  seenAt: time.optional().describe('When Redis gave these counts'),
  error: z.string().optional().describe('Why they are not newer'),
});
export type Depths = z.infer<typeof depths>;

export const job = z.object({
  id: z.string(),
  name: z.string(),
  state: z.enum(['waiting', 'active']),
  data: z.object({ label: z.string(), beadId: z.string(), runId: z.string() }).partial(),
  addedAt: time,
});
export type Job = z.infer<typeof job>;

export const jobQuery = paging.extend({ state: job.shape.state.default('waiting') });

export const worker = z.object({
  id: z.string(),
  role: z.string(),
  slots: z.int(),
  seenAt: epochMs,
  skills: skills.optional(),
});

export const skillSet = skills.extend({
  dir: z.string(),
  names: z.array(z.string()),
  health: z.enum(['ok', 'degraded']).describe('degraded if commitId or version is missing'),
});

export const changedRoles = z.object({ roles: z.array(z.string()) });
export const cancelled = z.object({ beadId: z.string(), runId: z.string() }).partial();
