import { z } from 'zod';
import { count, epochMs, time } from '../../../shared/domain/schemas/common.ts';
import { fleetEvent } from '../../../shared/domain/schemas/events.ts';
import { activityRow, workerInfo } from '../../../shared/domain/schemas/fleet.ts';
import { skills } from '../../../shared/domain/schemas/runs.ts';
import { paging } from './common.ts';

export const readiness = z.object({ ready: z.boolean(), problems: z.array(z.string()) });

export const activityQuery = z.strictObject({
  minutes: z.coerce.number().int().min(1).max(525_600).default(60).describe('How far back to go'),
  bucketMinutes: z.coerce.number().int().min(1).max(10_080).default(1),
});

export const activity = z.object({ items: z.array(activityRow) });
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

export const worker = z.object(workerInfo.shape).omit({ leaseMs: true }).extend({ seenAt: epochMs });

export const logQuery = paging.pick({ limit: true }).extend({
  after: z.coerce.number().pipe(count).default(0).describe('The `seq` of the last event seen'),
});
export const log = z.object({ items: z.array(fleetEvent) });

export const skillSet = skills.extend({
  dir: z.string(),
  names: z.array(z.string()),
  health: z.enum(['ok', 'degraded']).describe('degraded if commitId or version is missing'),
});
