// What the reports of this folder give, to commands, the API and the dashboard alike.
import { z } from 'zod';
import { BEAD_STATES } from '../domain/bead.ts';
import { RUNNER_NAMES } from '../domain/runner-kinds.ts';
import { count, time } from '../domain/schemas/common.ts';
import { notice, pause, spend } from '../domain/schemas/fleet.ts';
import { allowance } from '../domain/schemas/policy.ts';
import { pullRequestStatus } from '../domain/schemas/pull-requests.ts';
import { logPage } from '../domain/schemas/transcript.ts';
import { keptWorkspace } from '../domain/schemas/workspaces.ts';
import { LEDGER_KINDS } from '../domain/source.ts';
import { queueStatus } from './landing-schemas.ts';
import { WHY_CODES } from './why.ts';

const counts = z.record(z.enum([...BEAD_STATES, 'total']), count);
export type Counts = z.infer<typeof counts>;

const roleStatus = z.object({
  role: z.string(),
  runner: z.enum(RUNNER_NAMES),
  labels: z.array(z.string()),
  ready: count.describe('Ready beads that route to it'),
  running: count,
  replicas: count,
  slots: count,
  pause: pause.optional(),
  today: spend,
  budget: allowance,
  sandbox: z
    .object({
      state: z.enum(['confined', 'partly confined', 'unconfined']),
      gaps: z.array(z.string()).describe('What is left open, in sentences'),
    })
    .optional(),
});
export type RoleStatus = z.infer<typeof roleStatus>;

const ledgerStatus = z.object({
  kind: z.enum(LEDGER_KINDS),
  dir: z.string(),
  holder: z.string().optional().describe('The ledger service that holds the lock, if one is alive'),
  syncedAt: time.optional().describe('When what Rouse reads was last known to equal the ledger'),
  error: z.string().optional(),
  bdVersion: z.string().optional(),
});
export type LedgerStatus = z.infer<typeof ledgerStatus>;

export const status = z.object({
  ledger: ledgerStatus,
  counts,
  labels: z.record(z.string(), counts),
  roles: z.array(roleStatus),
  landing: z.array(queueStatus).describe('Each merge branch, with its queue'),
  pullRequests: z.array(pullRequestStatus),
  unrouted: count.describe('Ready beads whose labels are in no entry of the map'),
  questions: count,
  reviews: count.describe('Changes that wait for the approval of a person'),
  parked: count,
  notices: z.array(notice),
  schedules: z.array(
    z.object({
      title: z.string(),
      cron: z.string(),
      timeZone: z.string().optional(),
      nextAt: time
        .optional()
        .describe('Its next firing. One in the past is made up for when the fleet starts'),
      openBead: z.string().optional().describe('Its last bead, if that is open and so holds back the next'),
    }),
  ),
  undelivered: z
    .array(z.object({ receiver: z.string(), message: z.string(), waiting: count }))
    .describe(
      'The receivers of $notify whose last try failed, each with the number of events that waited then',
    ),
  keptWorkspaces: z.array(keptWorkspace).describe('Those with work that could not be saved'),
});
export type Status = z.infer<typeof status>;

export const why = z.object({
  code: z.enum(WHY_CODES),
  summary: z.string(),
  next: z.string().optional().describe('What a person can do about it, if anything is called for'),
  chain: z.array(z.string()).optional().describe('The blockers, with the one at the root last'),
});
export type Why = z.infer<typeof why>;

export const question = z.object({
  beadId: z.string(),
  title: z.string(),
  author: z.string(),
  text: z.string(),
  askedAt: time,
  forwardedTo: z.string().optional().describe('The bead that puts it to another role'),
});
export type Question = z.infer<typeof question>;

export const parked = z.object({
  beadId: z.string(),
  title: z.string(),
  reason: z.string(),
  attempts: count,
});
export type Parked = z.infer<typeof parked>;

export const output = logPage.extend({ text: z.string() });
export type Output = z.infer<typeof output>;
