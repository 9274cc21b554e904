import { z } from 'zod';
import { count, time } from '../domain/schemas/common.ts';
import { spend } from '../domain/schemas/fleet.ts';
import { pullRequestStatus } from '../domain/schemas/pull-requests.ts';
import { outcome } from '../domain/schemas/runs.ts';
import { inbox } from './inbox-schemas.ts';
import { queueStatus } from './landing-schemas.ts';

const titled = z.object({ beadId: z.string(), title: z.string() });

const changeSize = z.object({
  files: count,
  added: count.describe('Lines'),
  removed: count.describe('Lines'),
  incomplete: z.boolean().describe('The diff was too large to keep whole, so the change is larger than this'),
});
export type ChangeSize = z.infer<typeof changeSize>;

const reportedBead = titled.extend({
  state: z.enum(['running', 'landing', 'review', 'asking', 'parked', 'open', 'closed', 'deleted']),
  summary: z.string().optional().describe('Its close reason, or how its last run failed'),
  change: changeSize
    .nullable()
    .optional()
    .describe('Its latest change to a repository. Null if the diff has been pruned'),
  spend: spend.describe('Of its runs that ended since then, or are under way'),
});
export type ReportedBead = z.infer<typeof reportedBead>;

const unmerged = queueStatus.extend({
  beads: z.array(titled).describe('Those whose commits `base` lacks: the latest 100, the newest first'),
});
export type Unmerged = z.infer<typeof unmerged>;

export const reportQuery = z.strictObject({
  since: z
    .string()
    .max(100)
    .optional()
    .describe('Such as 90m, 12h, 7d, 2027-01-05 or 2027-01-05T18:00Z. The default is 24h'),
  limit: count
    .min(1)
    .optional()
    .describe('The most beads to list, and items of each kind in the inbox. The totals are always of all'),
});
export type ReportQuery = z.infer<typeof reportQuery>;

/** What was done since a time, what it cost, and what is left for a person. */
export const report = z.object({
  since: time.describe('The time asked for, rounded down to the minute'),
  until: time,
  spend: spend.describe('Of all runs that ended since then, each counted whole, and of those under way'),
  outcomes: z.partialRecord(outcome, count).describe('How many of those runs ended so'),
  running: count.describe('How many of those runs are under way'),
  beadCount: count.describe('Beads that were worked on, listed or not'),
  beads: z.array(reportedBead).describe('The latest first'),
  branches: z.array(unmerged).describe('Each merge branch as it stands, however old its work is'),
  pullRequests: z.array(pullRequestStatus),
  flaky: z
    .array(z.object({ at: time, branch: z.string().optional(), beadIds: z.array(z.string()) }))
    .describe('Checks that failed and then passed on the same code: the latest 100, the newest first'),
  inbox,
});
export type Report = z.infer<typeof report>;
