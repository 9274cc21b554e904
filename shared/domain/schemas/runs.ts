import { z } from 'zod';
import { FAILURE_CLASSES } from '../failure.ts';
import { OUTCOMES } from '../run.ts';
import { RUNNER_NAMES } from '../runner-kinds.ts';
import { count, digest, epochMs, name, time } from './common.ts';
import { savedConversation, seen } from './conversation.ts';
import { work } from './landing.ts';
import { terms } from './policy.ts';

export const outcome = z.enum(OUTCOMES);

export const failure = z.object({
  class: z.enum(FAILURE_CLASSES),
  message: z.string(),
  /**
   * Set when the cause would fail any bead alike (a missing program, a refused login, a rate
   * limit), so that the role pauses instead. `until` is the reset time, if it is known.
   */
  pause: z.object({ until: epochMs.optional() }).optional(),
  /** The program itself reported the cause of the pause, so the run does not count towards `limits.runs`. */
  outage: z.literal(true).optional(),
});
export type Failure = z.infer<typeof failure>;

/** Which skills a service was given. Neither field is ever inferred. */
export const skills = z.object({ commitId: z.string().nullable(), version: z.string().nullable() });
export type Skills = z.infer<typeof skills>;

export const traceEntry = z.object({
  at: time,
  type: z.enum(['create', 'start', 'trace', 'finish', 'cleanup']),
  message: z.string(),
});
export type TraceEvent = z.infer<typeof traceEntry>;

/** A file of evidence. What the agent left in its workspace is named `files/PATH`. */
export const artifact = z.object({
  name: z.string(),
  sha256: digest,
  sizeBytes: count,
  executable: z.boolean().optional(),
});
export type Artifact = z.infer<typeof artifact>;

/** A file on its way from a worker to the evidence. */
export const upload = z.strictObject({
  name: z.string(),
  base64: z.string(),
  executable: z.boolean().optional(),
});
export type Upload = z.infer<typeof upload>;

const tokens = z.number().min(0).max(Number.MAX_SAFE_INTEGER);
export const usage = z.object({
  inputTokens: tokens,
  outputTokens: tokens,
  tokens: tokens.describe('All tokens, cached ones included'),
  dollars: z.number().min(0).optional().describe('Left out when no price is known'),
  estimated: z.boolean().optional().describe('Rouse worked some of it out, or the run was cut short'),
});
export type Usage = z.infer<typeof usage>;

/** What an agent's program said last, and what it used, however it ended. */
export const lastWords = z.strictObject({ text: z.string().optional(), usage: usage.optional() });

/** How a run ended, as its worker saw it. `judge` decides what follows. */
export const ending = z.discriminatedUnion('kind', [
  // The agent ended well and its work is safe. The merge queue, if it is to land, has yet to check it.
  lastWords.extend({ kind: z.literal('finished') }),
  // Nothing remains to be checked or merged.
  lastWords.extend({
    kind: z.literal('passed'),
    /** For runners that have no agent to ask for the close. */
    closeReason: z.string().optional(),
    /** Its check, within the run, passed only on another try. */
    flaky: z.boolean().optional(),
  }),
  // The agent, its workspace or its check failed.
  lastWords.extend({ kind: z.literal('failed'), failure }),
  // Rouse stopped the run for reasons of its own.
  lastWords.extend({ kind: z.literal('interrupted') }),
  // Its worker fell silent.
  lastWords.extend({ kind: z.literal('lost') }),
]);
export type Ending = z.infer<typeof ending>;

/** What ties a run to its bead. */
export const claim = z.object({
  /** The bead carries this in its metadata for as long as the claim is the fleet's. */
  stamp: z.string(),
  label: z.string(),
  /** The label of the entry whose repository the run works in, if that is not its own. */
  repoFrom: z.string().optional(),
  /** On a review bead: the run whose work it reviews. */
  reviews: z.string().optional(),
  actor: z.string(),
  terms,
  /** The person's bead from which this one descends, and through how many agents. */
  root: z.string(),
  depth: count,
  /** The bead as the run found it. */
  before: z.object({
    assignee: z.string().optional(),
    labels: z.array(z.string()),
    comments: count,
    split: z.boolean().optional(),
    /** How many of its closes in a row had been undone at once. */
    undoneCloses: count.optional(),
  }),
});
export type Claim = z.infer<typeof claim>;

/** What an outcome does to the bead. */
const step = z.object({
  action: z.enum(['close', 'release', 'park', 'keep', 'none']),
  /** A release gives the bead back to whom it was assigned before. */
  assignee: z.string().optional(),
  comment: z.string().optional(),
});
export type Step = z.infer<typeof step>;

/** What an HWLAB agent session has beyond any other run. */
export const session = z.object({
  projectId: name,
  goal: z.string(),
  prompt: z.string(),
  /** The manager's. The run's own `skills` are the worker's. */
  skills,
});
export type Session = z.infer<typeof session>;

/** A record's place in the chain of evidence. */
export const chainLink = z.object({ seq: count, sha256: digest });
export type ChainLink = z.infer<typeof chainLink>;

/** What the merge queue has learnt of a run's work. */
const landing = z.object({
  /** These two join the run's own when it leaves the queue. */
  trace: z.array(traceEntry),
  logs: z.array(artifact),
  /** The last check that it failed on the merge branch. */
  failure: z.object({ summary: z.string(), output: z.string() }).optional(),
  check: z
    .object({ passed: z.boolean(), summary: z.string(), output: z.string() })
    .optional()
    .describe('Its last check on the merge branch'),
  landedSince: z.array(z.string()).optional(),
  flaky: z.boolean().optional().describe('It passed on a commit that had failed the same check'),
  commit: z.string().optional().describe('Its commit on the merge branch'),
  mergedAs: z.string().optional().describe('The commit that its pull request was merged as'),
  empty: z.boolean().optional().describe('It added no commit, so `commit` is only the tip that it passed on'),
  approval: z.object({ by: z.string(), commit: z.string(), at: time }).optional(),
});

/** One attempt, in any role. An HWLAB session is a run too, and may have no bead. */
export const run = z.object({
  id: z.string(),
  beadId: z.string().optional(),
  role: z.string(),
  runner: z.enum(RUNNER_NAMES),
  attempt: count,
  state: z.enum(['created', 'running', 'finished', 'cleaned']),
  worker: z.string().optional().describe('The service that runs it'),
  skills: skills.optional(),
  claim: claim.optional(),
  session: session.optional(),
  createdAt: time,
  startedAt: time.optional(),
  finishedAt: time.optional(),
  concludedAt: time.optional().describe('When its submitted work got its final outcome'),
  waitMs: z.number().describe(`From the bead's becoming ready to the start of the run`),
  trace: z.array(traceEntry),
  artifacts: z.array(artifact),
  /** How often its worker has appended to it. The first time is before the agent starts. */
  reports: count,

  /** The agent's request to close the bead, which takes effect when the run ends. */
  closeReason: z.string().optional(),
  /** With `repo`: the commit that it left. */
  work: work.optional(),
  /** It has no agent, and checks or submits what an earlier run had finished and pushed. */
  checkpoint: z.boolean().optional(),
  /** It has no agent, and takes these runs' commits out of the merge branch, the newest first. With a `reason`, the bead is then redone. */
  reverts: z
    .object({
      runIds: z.array(z.string()),
      commits: z.array(z.string()),
      by: z.string(),
      reason: z.string().optional(),
    })
    .optional(),
  /** It started while the merge branch failed its check, so it spends no attempt. */
  onRedTip: z.boolean().optional(),
  landing: landing.optional(),
  cancelledBy: z.string().optional(),
  /** The limit that stopped the run, or refused one of the agent's new beads. */
  capped: z.string().optional(),
  seen: seen.optional(),
  conversation: savedConversation.optional(),
  toolCalls: count.optional().describe("Of a model's run, once its program has started"),
  /** Recorded before the run is sealed, so that it stands if the worker dies meanwhile. */
  ending: ending.optional(),

  outcome: outcome.optional(),
  failure: failure.optional(),
  ...lastWords.shape,
  step: step.optional(),
  /** Its records in the chain of evidence. A later one holds what was added after it ended. */
  evidence: z.array(chainLink),
});
export type Run = z.infer<typeof run>;

export const runFilter = z
  .strictObject({
    beadId: name,
    role: name,
    outcome,
    /** Only runs that have not ended. */
    live: z.boolean(),
    limit: count,
    offset: count,
  })
  .partial();
export type RunFilter = z.infer<typeof runFilter>;

export const runPaging = runFilter
  .omit({ offset: true })
  .extend({ limit: count.max(1000), before: count.optional() });
export type RunPaging = z.infer<typeof runPaging>;

/** The last `ordinal` of a page is the `before` of the next. */
export const runPage = z.array(z.object({ ordinal: count, run }));
export type RunPage = z.infer<typeof runPage>;
