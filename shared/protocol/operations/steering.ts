// What a person does to a fleet.
import { z } from 'zod';
import { MAX_NOTE_BYTES } from '../../domain/limits.ts';
import { bead, newBead, priority } from '../../domain/schemas/beads.ts';
import { count, name, text } from '../../domain/schemas/common.ts';
import { inbox } from '../../reports/inbox-schemas.ts';
import { queuedBead } from '../../reports/landing-schemas.ts';
import { dropping, parked } from '../../reports/schemas.ts';
import { asSeen, expected, nothing, PEOPLE, tool, type Operation } from '../operation.ts';

const steer = { callers: PEOPLE, safeToRepeat: false };

/** Without a role, it is for all of them. */
const onRoles = {
  ...steer,
  input: z.strictObject({ role: name.optional(), expected }),
  output: z.object({ roles: z.array(z.string()) }),
};

const ids = z.array(z.string());
const children = ids.describe('The beads under it to which the same was done');

export const STEERING_OPERATIONS = {
  inbox: {
    callers: PEOPLE,
    safeToRepeat: true,
    tool: tool(
      'reads',
      'Lists all that needs a person: questions, reviews, parked and unrouted beads, paused roles and branches on which work cannot land.',
    ),
    input: z.strictObject({
      limit: count.optional().describe('The most items of each kind; 50 unless given'),
    }),
    output: inbox,
  },
  /** The ids of beads and runs that begin with what a person typed. An exact id gives only itself. */
  completeId: {
    callers: PEOPLE,
    safeToRepeat: true,
    input: z.strictObject({ typed: name }),
    output: z.array(z.object({ id: z.string(), title: z.string() })),
  },
  edit: {
    ...steer,
    tool: tool(
      'spends',
      `Corrects a bead's title, description, labels or priority. New labels may wake another role.`,
    ),
    input: asSeen.extend({
      ...newBead.pick({ title: true, description: true }).partial().shape,
      labels: newBead.shape.labels.describe('These replace all its labels'),
      priority: priority.optional().describe('0 is the highest'),
    }),
    output: z.object({ bead }),
  },
  reopen: {
    ...steer,
    tool: tool('spends', 'Opens a closed bead again, so that its agent runs once more.'),
    input: asSeen.extend({ text: text(MAX_NOTE_BYTES).optional().describe('A note for its next run') }),
    output: z.object({ beadId: z.string(), children }),
  },
  drop: {
    ...steer,
    tool: tool('discards', 'Closes a bead and its children as Dropped, and parks what waits for them.'),
    input: asSeen.extend({ dryRun: z.boolean().optional().describe('Only say what would happen') }),
    output: dropping,
  },
  parked: { callers: PEOPLE, safeToRepeat: true, input: nothing, output: z.array(parked) },
  /** What is in the merge queues, in order. */
  queuedBeads: { callers: PEOPLE, safeToRepeat: true, input: nothing, output: z.array(queuedBead) },
  retry: {
    ...steer,
    tool: tool(
      'spends',
      'Reopens a parked bead, and the parked beads under it, with fresh attempts and budget, or ends its wait.',
    ),
    input: asSeen,
    output: z.object({ beadId: z.string(), children }),
  },
  /** Takes the id of a bead or of a run. */
  cancel: {
    ...steer,
    tool: tool('discards', 'Stops a run, or the run on a bead, and parks the bead and the beads under it.'),
    input: asSeen,
    output: z.object({ beadId: z.string().optional(), runId: z.string().optional(), children }),
  },
  pause: {
    ...onRoles,
    tool: tool('writes', 'Starts no more runs in a role, or in any. Those under way go on.'),
  },
  resume: {
    ...onRoles,
    tool: tool(
      'spends',
      'Lets a paused role, or all, start runs again. A role that is named gets a spent budget afresh.',
    ),
  },
} satisfies Record<string, Operation>;
