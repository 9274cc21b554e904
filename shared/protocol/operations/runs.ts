// Runs, their evidence, and the event log.
import { z } from 'zod';
import { count, digest } from '../../domain/schemas/common.ts';
import { fleetEvent } from '../../domain/schemas/events.ts';
import { pruned, pruning, recordHeader, runEntry, verification } from '../../domain/schemas/evidence.ts';
import { run, runFilter, runPage, runPaging } from '../../domain/schemas/runs.ts';
import { output } from '../../reports/schemas.ts';
import { byId, byRun, NO_AGENT, PEOPLE, tool, type Operation } from '../operation.ts';

const read = { callers: NO_AGENT, safeToRepeat: true };

export const RUN_OPERATIONS = {
  listRuns: {
    ...read,
    tool: tool('reads', 'Lists runs, the newest first, each with its outcome, last words and cost.'),
    input: runFilter,
    output: z.array(run),
  },
  pageOfRuns: { ...read, input: runPaging, output: runPage },
  /** A run by its id, or all the runs of a bead, the newest first. */
  runsOf: { ...read, input: byId, output: z.array(run) },
  output: { ...read, input: byRun.extend({ from: count.optional() }), output },
  /** In base64. */
  evidenceBytes: { ...read, input: z.strictObject({ sha256: digest }), output: z.string() },
  /** The records that seal a run, or each run of a bead, the oldest first. */
  evidenceOf: {
    ...read,
    input: byId,
    output: z.array(z.object({ sha256: digest, ...recordHeader.shape, ...runEntry.shape })),
  },
  events: {
    ...read,
    input: z.strictObject({ after: count, limit: count.max(10_000) }),
    output: z.array(fleetEvent),
  },
  verify: { ...read, input: z.strictObject({ anchor: digest.optional() }), output: verification },
  prune: { callers: PEOPLE, safeToRepeat: false, input: pruning, output: pruned },
} satisfies Record<string, Operation>;
