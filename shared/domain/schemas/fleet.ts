// Roles, workers, and the beads that may start.
import { z } from 'zod';
import { count, epochMs, name, time } from './common.ts';
import { outcome, skills } from './runs.ts';

export const pause = z.object({
  /** `consent`: it waits for a first yes. `fault`: its program, login or quota failed. `red`: its merge branch fails its check. */
  kind: z.enum(['manual', 'consent', 'fault', 'budget', 'red']),
  reason: z.string(),
  until: epochMs.optional().describe('When it tries again by itself, in epoch milliseconds'),
});
export type Pause = z.infer<typeof pause>;

export const spend = z.object({
  runs: count,
  tokens: z.number(),
  dollars: z.number().describe('Of the runs that gave a price'),
  unpriced: count.describe('Runs that used tokens and gave no price'),
  unpricedTokens: z.number().describe("The tokens of those, if they were a model's"),
  estimated: count.describe('Runs whose usage is an estimate'),
});
export type Spend = z.infer<typeof spend>;

export const activityRow = spend.extend({
  at: epochMs.describe('The start of the bucket, in epoch milliseconds'),
  role: z.string(),
  outcome,
  runMs: z.number(),
  waitMs: z.number(),
});
export type ActivityRow = z.infer<typeof activityRow>;

/** What confines a worker's agents. `bubblewrap` without `landlock` leaves abstract sockets open. */
export const boundary = z.enum(['landlock', 'bubblewrap', 'seatbelt', 'container']);
export type Boundary = z.infer<typeof boundary>;

export const workerInfo = z.strictObject({
  id: name,
  role: name,
  slots: count,
  /** How long it may be silent before it counts as gone. */
  leaseMs: z.number().min(0),
  skills: skills.optional(),
  boundary: boundary.optional(),
});
export type WorkerInfo = z.infer<typeof workerInfo>;

/** Something that a person should know, which holds no bead up. */
export const notice = z.object({ at: time, beadId: z.string(), message: z.string() });
export type Notice = z.infer<typeof notice>;

/** An entry of the map that may start only one bead for now, or none. */
export const gate = z.object({ label: z.string(), only: z.string().nullable() });
export type Gate = z.infer<typeof gate>;

/** A bead that may start, with all that is needed to route it and to put it in order. */
export const candidate = z.object({
  id: z.string(),
  /** Rises with each change of the bead. */
  seq: count,
  priority: z.number(),
  createdAt: z.number(),
  /** Rises with each new bead. */
  ordinal: count,
  labels: z.array(z.string()).readonly().optional(),
  assignee: z.string().optional(),
  /** For a bead whose question has been answered: the label of the agent that asked. */
  asker: z.string().nullable(),
});
export type Candidate = z.infer<typeof candidate>;

export const changes = z.object({
  /** In the order of work. */
  candidates: z.array(candidate),
  /** Changed beads that may not start, each with whether the fleet has ever run it. */
  others: z.array(z.tuple([z.string(), z.literal([0, 1])])),
});
export type Changes = z.infer<typeof changes>;
