import { z } from 'zod';
import { count, digest, epochMs, time } from './common.ts';
import { artifact, chainLink, run, skills } from './runs.ts';
import { keptWorkspace } from './workspaces.ts';

export const runEntry = z.object({
  /** `salvage` holds what was saved from a workspace after its run had been sealed. `landing` seals a submitted run again, with its checks and its final outcome. */
  kind: z.enum(['run', 'salvage', 'landing']),
  run: run
    .pick({
      id: true,
      beadId: true,
      role: true,
      runner: true,
      attempt: true,
      session: true,
      createdAt: true,
      startedAt: true,
      finishedAt: true,
      outcome: true,
      failure: true,
      usage: true,
      closeReason: true,
      text: true,
      trace: true,
    })
    .extend({ actor: z.string().optional() }),
  serviceId: z.string().optional(),
  skills,
  artifacts: z.array(artifact),
});
export type RunEntry = z.infer<typeof runEntry>;

/** A record's digest is that of its JSON text, which names the digest of the record before it. */
export const recordHeader = z.object({
  format: count,
  seq: count,
  previous: digest.nullable(),
  sealedAt: time,
});
export type RecordHeader = z.infer<typeof recordHeader>;

const fault = z.object({ runId: z.string().optional(), seq: count.optional(), message: z.string() });
export type Fault = z.infer<typeof fault>;

export const verification = z.object({
  ok: z.boolean(),
  records: count,
  files: count,
  pruned: count,
  head: chainLink.optional(),
  faults: z.array(fault),
});
export type Verification = z.infer<typeof verification>;

export const pruning = z.strictObject({
  /** Only runs that were sealed before this time. */
  before: epochMs,
  /** Also the files that agents left, which exist nowhere else. */
  work: z.boolean().optional(),
  dryRun: z.boolean().optional(),
});
export type Pruning = z.infer<typeof pruning>;

export const pruned = z.object({
  /** The last record whose files may be gone. */
  through: count,
  files: count,
  bytes: count,
  /** With `work`: the kept workspaces that go too. */
  workspaces: z.array(keptWorkspace).optional(),
});
export type Pruned = z.infer<typeof pruned>;
