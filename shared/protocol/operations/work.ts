// What the watcher and the workers ask. Only `startRun` and `finishRun` wait for the ledger's lock.
import { z } from 'zod';
import { count, listOf, name } from '../../domain/schemas/common.ts';
import { candidate, changes, gate, workerInfo } from '../../domain/schemas/fleet.ts';
import {
  ending,
  failure,
  lastWords,
  outcome,
  run,
  session,
  skills,
  traceEntry,
  upload,
} from '../../domain/schemas/runs.ts';
import { grant, refusal } from '../grant.ts';
import { byRun, SERVICES, type Operation } from '../operation.ts';

const forServices = { callers: SERVICES, safeToRepeat: true };
const done = z.void();

export const WORK_OPERATIONS = {
  /** What has changed since the `seq` that is given. */
  feed: {
    ...forServices,
    input: z.strictObject({ after: count.optional() }),
    output: z.object({
      seq: count,
      /** Tells one ledger's `seq` from another's. */
      source: z.string(),
      paused: z.array(z.string()),
      gates: z.array(gate),
      /** The roles whose check slots have a job, each with a number that changes when it may be another. */
      landing: z.array(z.object({ role: z.string(), version: count })),
      /** Left out when there are too many, or none were asked for. */
      changes: changes.optional(),
    }),
  },
  /** Tells people that a watcher is at work. */
  watcherHeartbeat: { ...forServices, input: z.strictObject({}), output: z.void() },
  /** A page of all the beads that may start. `last` is set if more follow. */
  startable: {
    ...forServices,
    input: z.strictObject({ after: candidate.optional() }),
    output: z.object({ candidates: z.array(candidate), last: candidate.optional() }),
  },
  /** Renews the leases of runs and of landing jobs, and answers with those that must stop. */
  heartbeat: {
    ...forServices,
    input: z.strictObject({
      worker: workerInfo,
      runIds: listOf(name, 100_000),
      leaving: z.boolean().optional(),
    }),
    output: z.array(z.object({ runId: z.string(), why: z.enum(['cancelled', 'superseded']) })),
  },

  /** Claims a bead. The worker chooses `runId`, so that a repeat finds the same run. */
  startRun: {
    ...forServices,
    input: byRun.extend({
      beadId: name,
      role: name,
      worker: name,
      skills: skills.optional(),
      /** A person named the bead, so it waits for no backoff and no pause but the budget's. */
      direct: z.boolean().optional(),
      /** The run is an HWLAB session, which waits for one of its workers to start it. */
      session: session.pick({ projectId: true, skills: true }).optional(),
    }),
    output: z.union([grant, refusal]),
  },
  /** Adds to a live run's trace, logs and files. `sequence` counts from 1, so that a repeat is known. */
  appendToRun: {
    ...forServices,
    input: byRun.extend({
      sequence: count,
      events: z.array(traceEntry),
      output: z.string(),
      /** Whole lines of JSON, one for each event. */
      transcript: z.string().optional(),
      agent: run.pick({ usage: true, conversation: true, toolCalls: true }).optional(),
      uploads: z.array(upload),
    }),
    output: done,
  },
  /** Notes that the agent's program has ended, and says how the run would end if the checks pass. */
  recordAgentExit: {
    ...forServices,
    input: byRun.extend({ ...lastWords.shape, closeReason: z.string().optional() }),
    output: z.enum(['close', 'split']).nullable(),
  },
  /** Stores the ending at once, since `finishRun` may have to wait for the lock. */
  recordEnding: { ...forServices, input: byRun.extend({ ending }), output: done },
  /** Judges the run, seals its evidence, and carries the outcome to the ledger. */
  finishRun: {
    ...forServices,
    input: byRun.extend({ ending }),
    output: z.object({
      outcome: outcome.optional(),
      failure: failure.optional(),
      parked: z.boolean(),
      /** False while the outcome has not reached the ledger. The ledger service keeps trying. */
      settled: z.boolean(),
    }),
  },
  /** Seals files that were found in a workspace after its run had ended. */
  salvageRun: { ...forServices, input: byRun.extend({ uploads: z.array(upload) }), output: done },
  /** Notes what became of the run's workspace, and the `places` to which work was salvaged. */
  cleanRun: {
    ...forServices,
    input: byRun.extend({ kept: z.string().optional(), places: z.array(z.string()).optional() }),
    output: done,
  },
} satisfies Record<string, Operation>;
