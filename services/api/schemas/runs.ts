// What the API shows of the shared definitions of runs.
import { z } from 'zod';
import { MAX_TEXT_BYTES } from '../../../shared/domain/limits.ts';
import { text } from '../../../shared/domain/schemas/common.ts';
import * as domain from '../../../shared/domain/schemas/runs.ts';
import { CATALOG } from '../../../shared/protocol/catalog.ts';
import { paging } from './common.ts';

export const run = domain.run
  .omit({
    claim: true,
    trace: true,
    artifacts: true,
    reports: true,
    checkpoint: true,
    onRedTip: true,
    work: true,
    capped: true,
    seen: true,
    conversation: true,
    ending: true,
    text: true,
    step: true,
    evidence: true,
  })
  .extend({
    title: z.string().optional().describe(`Its bead's title, or its session's goal`),
    session: domain.session.omit({ prompt: true }).optional(),
    landing: domain.run.shape.landing.unwrap().pick({ commit: true, flaky: true }).optional(),
    failure: domain.failure.omit({ pause: true }).optional(),
  });
export type Run = z.infer<typeof run>;

export const runQuery = CATALOG.listRuns.input.extend({
  ...paging.shape,
  live: z.stringbool().optional().describe('true for only the runs that have not ended'),
});

export const trace = z.object({ items: z.array(domain.traceEntry) });
export type Trace = z.infer<typeof trace>;

const position = z.coerce.number().int().min(0).optional();
export const outputQuery = z.strictObject({
  from: position.describe('The `next` of the page before'),
  before: position.describe('The `start` of the page after. A number past the end gives the last page'),
});

export const evidence = z.object({
  records: z.array(domain.chainLink).describe('Empty until the run is sealed'),
  artifacts: z.array(
    domain.artifact.extend({
      rescued: z.boolean().optional().describe('It was saved from the workspace after a crash'),
    }),
  ),
});
export type Evidence = z.infer<typeof evidence>;

export const newSession = CATALOG.createSession.input.pick({ goal: true }).extend({
  projectId: z.string().regex(/^prj_/, 'It must start with prj_'),
  prompt: text(MAX_TEXT_BYTES),
});
