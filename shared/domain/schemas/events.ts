import { z } from 'zod';
import { count, time } from './common.ts';
import { pause } from './fleet.ts';
import { outcome, usage } from './runs.ts';

const header = z.object({ seq: count.describe('Rises with each event, and is never used twice'), at: time });
const onBead = header.extend({ beadId: z.string() });

/** One entry of the event log. */
export const fleetEvent = z.discriminatedUnion('type', [
  header.extend({
    type: z.literal('run-ended'),
    runId: z.string(),
    beadId: z.string().optional(),
    role: z.string(),
    outcome,
    usage: usage.optional(),
  }),
  onBead.extend({ type: z.literal('submitted'), runId: z.string(), branch: z.string() }),
  onBead.extend({ type: z.literal('landed'), runId: z.string(), branch: z.string(), commit: z.string() }),
  header.extend({
    type: z.literal('flaky'),
    branch: z
      .string()
      .optional()
      .describe('Left out for a check within a run, where there is no merge branch'),
    commit: z.string().optional(),
    beadIds: z.array(z.string()),
  }),
  onBead.extend({ type: z.literal('review'), runId: z.string(), commit: z.string(), reason: z.string() }),
  onBead.extend({ type: z.literal('reverted'), runId: z.string(), branch: z.string(), commit: z.string() }),
  onBead.extend({
    type: z.literal('question'),
    runId: z.string(),
    text: z.string(),
    forwardedTo: z.string().optional().describe('The bead that puts it to another role'),
  }),
  onBead.extend({ type: z.literal('parked'), reason: z.string() }),
  onBead.extend({ type: z.literal('retried'), by: z.string() }),
  header.extend({ type: z.literal('paused'), role: z.string(), pause }),
  header.extend({ type: z.literal('resumed'), role: z.string() }),
  header.extend({
    type: z.literal('idle'),
    done: count.describe('Beads that the fleet has closed since it was last idle'),
    questions: count,
    reviews: count,
    parked: count,
  }),
]);
export type FleetEvent = z.infer<typeof fleetEvent>;
