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

export const version = z
  .string()
  .describe('Stands for the state that is shown. Give it to an action as `expected`');

export const nextRun = z
  .object({ role: z.string(), perRun: allowance, perBead: allowance })
  .describe('Who would run the bead, and the most that they may spend');
export type NextRun = z.infer<typeof nextRun>;

export const onResume = z.object({
  fresh: z.boolean().describe('Resuming the role by name grants it its daily budget once more'),
  allowance: z
    .object({ runs: count, tokens: z.number(), dollars: z.number() })
    .partial()
    .describe('What it may spend today from then on'),
});
export type OnResume = z.infer<typeof onResume>;

const roleStatus = z.object({
  role: z.string(),
  version,
  runner: z.enum(RUNNER_NAMES),
  labels: z.array(z.string()),
  ready: count.describe('Ready beads that route to it'),
  running: count,
  checking: count.describe('Landing jobs that its workers have in hand'),
  replicas: count,
  slots: count,
  pause: pause.optional(),
  onResume: onResume.optional(),
  today: spend,
  counted: spend.describe('The part of `today` since its last fresh budget, which counts against `budget`'),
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
  quiet: z
    .array(z.enum(['ledger', 'watcher']))
    .describe('The service that has fallen silent. The watcher is heard only through the ledger service'),
  counts,
  labels: z.record(z.string(), counts).describe('All spellings of a label count under the commonest'),
  roles: z.array(roleStatus),
  rolesVersion: version,
  inbox: count.describe('Items in the Inbox'),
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

export const dropping = z.object({
  beadId: z.string(),
  dropped: z.array(z.string()).describe('The bead and its unclosed descendants, children first'),
  parked: z.array(z.string()).describe('What waits for them, and a parent that they would have completed'),
  left: z
    .array(z.string())
    .describe('Those of either kind that someone else has claimed, which stay as they are'),
});
export type Dropping = z.infer<typeof dropping>;

export const output = logPage.extend({ text: z.string() });
export type Output = z.infer<typeof output>;
