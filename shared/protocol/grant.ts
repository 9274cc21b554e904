// What a worker gets when it asks to start a run. It needs nothing else of the ledger, and no policy from its own map.
import { z } from 'zod';
import { policySchema } from '../config/map-entry.ts';
import { bead, comment } from '../domain/schemas/beads.ts';
import { count } from '../domain/schemas/common.ts';
import { savedConversation } from '../domain/schemas/conversation.ts';
import { work } from '../domain/schemas/landing.ts';
import { pullBranch } from '../domain/schemas/pull-requests.ts';
import { artifact, run } from '../domain/schemas/runs.ts';

/** Another bead that bears on this one, with its close reason or, for a parent, its description. */
const related = z.object({
  id: z.string(),
  title: z.string(),
  relation: z.enum(['blocker', 'parent', 'origin']),
  text: z.string(),
});
export type Related = z.infer<typeof related>;

/** All that an agent is told of its bead. */
const briefing = z.object({
  bead,
  /** As much as fits in a prompt. */
  thread: z.array(comment),
  commentsLeftOut: count,
  /** The latest, oldest first. */
  earlierRuns: z.array(
    run
      .pick({ id: true, role: true, outcome: true, closeReason: true, text: true })
      .extend({ failure: z.string().optional() }),
  ),
  /** The end of the latest transcript that has a tool call. */
  recap: z.object({ runId: z.string(), text: z.string() }).optional(),
  conversation: savedConversation.optional(),
  related: z.array(related),
  prime: z.string(),
  ledgerDir: z.string(),
  attempt: count,
  lastFailure: z.string().optional(),
  /** Files that an earlier run left, to start from. */
  files: z.array(artifact),
  /** The bead's pull request, whose commits the run starts with. */
  pullRequest: pullBranch.optional(),
  /** The agent had finished in an earlier run, so only the check is left. */
  checkOnly: z.boolean().optional(),
  /** On a review bead: the work to check out. */
  reviewing: z.object({ beadId: z.string(), commit: z.string() }).optional(),
  /** The commits that earlier runs left, each with its base, the newest first. Work that has landed is its own base. */
  earlierWork: z.array(work.pick({ commit: true, base: true })),
});
export type Briefing = z.infer<typeof briefing>;

export const grant = z.object({
  runId: z.string(),
  beadId: z.string(),
  /** Left out for a runner that starts no process. */
  task: z.object({ policy: policySchema, briefing }).optional(),
});
export type Grant = z.infer<typeof grant>;

export const refusal = z.object({
  refused: z.string(),
  /** There is no such bead. */
  unknown: z.literal(true).optional(),
});
export type Refusal = z.infer<typeof refusal>;
