// What a person does to a fleet.
import { z } from 'zod';
import { name } from '../../domain/schemas/common.ts';
import { queuedBead } from '../../reports/landing-schemas.ts';
import { parked } from '../../reports/schemas.ts';
import { byId, nothing, PEOPLE, tool, type Operation } from '../operation.ts';

const steer = { callers: PEOPLE, safeToRepeat: false };

/** Without a role, it is for all of them. */
const onRoles = {
  ...steer,
  input: z.strictObject({ role: name.optional() }),
  output: z.object({ roles: z.array(z.string()) }),
};

export const STEERING_OPERATIONS = {
  parked: { callers: PEOPLE, safeToRepeat: true, input: nothing, output: z.array(parked) },
  /** What is in the merge queues, in order. */
  queuedBeads: { callers: PEOPLE, safeToRepeat: true, input: nothing, output: z.array(queuedBead) },
  retry: {
    ...steer,
    tool: tool('spends', 'Reopens a parked bead with fresh attempts and budget, or ends its wait.'),
    input: byId,
    output: z.object({ beadId: z.string() }),
  },
  /** Takes the id of a bead or of a run. */
  cancel: {
    ...steer,
    tool: tool('discards', 'Stops a run, or the run on a bead, and parks the bead.'),
    input: byId,
    output: z.object({ beadId: z.string(), runId: z.string() }).partial(),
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
