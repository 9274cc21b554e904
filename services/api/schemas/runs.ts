import { z } from 'zod';
import { FAILURE_CLASSES } from '../../../shared/domain/failure.ts';
import { MAX_TEXT_BYTES, MAX_TITLE_BYTES } from '../../../shared/domain/limits.ts';
import { OUTCOMES } from '../../../shared/domain/run.ts';
import { RUNNER_NAMES } from '../../../shared/domain/runner-kinds.ts';
import { paging, text, time } from './common.ts';

export const digest = z.string().regex(/^[0-9a-f]{64}$/, 'It must be a SHA-256 in lower-case hex');

export const skills = z.object({ commitId: z.string().nullable(), version: z.string().nullable() });

const artifact = z.object({ name: z.string(), sha256: digest, sizeBytes: z.int() });
export type Artifact = z.infer<typeof artifact>;

export const run = z.object({
  id: z.string(),
  beadId: z.string().optional(),
  title: z.string().optional().describe(`Its bead's title, or its session's goal`),
  role: z.string(),
  runner: z.enum(RUNNER_NAMES),
  attempt: z.int(),
  state: z.enum(['created', 'running', 'finished', 'cleaned']),
  worker: z.string().optional(),
  skills: skills.optional(),
  session: z.object({ projectId: z.string(), goal: z.string(), skills }).optional(),
  createdAt: time,
  startedAt: time.optional(),
  finishedAt: time.optional(),
  waitMs: z.number(),
  outcome: z.enum(OUTCOMES).optional(),
  failure: z.object({ class: z.enum(FAILURE_CLASSES), message: z.string() }).optional(),
  usage: z
    .object({
      inputTokens: z.number(),
      outputTokens: z.number(),
      tokens: z.number(),
      dollars: z.number().optional().describe('Left out when the program gives no price'),
    })
    .optional(),
  closeReason: z.string().optional(),
  cancelledBy: z.string().optional(),
});
export type Run = z.infer<typeof run>;

export const runQuery = paging.extend({
  beadId: z.string().optional(),
  role: z.string().optional(),
  outcome: z.enum(OUTCOMES).optional(),
  live: z.stringbool().optional().describe('true for only the runs that have not ended'),
});

export const trace = z.object({
  items: z.array(
    z.object({
      at: time,
      type: z.enum(['create', 'start', 'trace', 'finish', 'cleanup']),
      message: z.string(),
    }),
  ),
});
export type Trace = z.infer<typeof trace>;

export const outputQuery = z.strictObject({ from: z.coerce.number().int().min(0).default(0) });

export const output = z.object({
  text: z.string(),
  next: z.int().describe('What to give as `from` next time'),
  done: z.boolean().describe('No more will come'),
});
export type Output = z.infer<typeof output>;

export const evidence = z.object({
  records: z.array(z.object({ seq: z.int(), sha256: digest })).describe('Empty until the run is sealed'),
  artifacts: z.array(artifact),
});
export type Evidence = z.infer<typeof evidence>;

export const newSession = z.strictObject({
  projectId: z.string().regex(/^prj_/, 'It must start with prj_'),
  goal: text(MAX_TITLE_BYTES),
  prompt: text(MAX_TEXT_BYTES),
});
