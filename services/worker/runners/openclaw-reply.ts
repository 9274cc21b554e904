import { z } from 'zod';
import type { Failure } from '../../../shared/domain/failure.ts';
import type { Exit } from '../process/program.ts';
import { crashed, failed, reported, unanswered } from './failure.ts';
import type { Meter } from './meter.ts';
import { parseAs, tokenCount as count } from './reply.ts';
import type { Reading } from './runner.ts';

const billSchema = z.object({
  usage: z.object({ input: count, output: count, cacheRead: count, cacheWrite: count }).optional(),
  costUsd: z.number().optional(),
});
const endSchema = z.object({
  error: z.object({ message: z.string() }).optional(),
  stopReason: z.string().optional(),
  aborted: z.boolean().optional(),
  toolSummary: z.object({ unresolvedError: z.unknown().optional() }).optional(),
});
const payloadsSchema = z.array(z.object({ text: z.string().nullish(), isError: z.boolean().optional() }));

/** A local turn's reply, and any error of the program itself. */
const flatSchema = z.object({
  ok: z.boolean(),
  payloads: payloadsSchema.default([]),
  ...billSchema.shape,
  ...endSchema.shape,
});
type Turn = z.infer<typeof flatSchema>;

const gatewaySchema = z
  .object({
    status: z.string(),
    result: z.object({
      payloads: payloadsSchema.default([]),
      meta: endSchema.extend({ agentMeta: billSchema.optional() }).default({}),
    }),
  })
  .transform(({ status, result: { payloads, meta } }): Turn => ({
    ok: status === 'ok',
    payloads,
    ...meta,
    ...meta.agentMeta,
  }));

function failureOf(turn: Turn, exit: Exit): Failure | undefined {
  const message = turn.error?.message ?? turn.payloads.findLast((payload) => payload.isError)?.text;
  // A tool's error may quote the agent's own command.
  if (message)
    return turn.toolSummary?.unresolvedError ? failed(`openclaw: ${message}`) : reported('openclaw', message);
  // A turn that is cut short in a command can still exit 0.
  if (!turn.ok || turn.aborted || (turn.stopReason ?? 'stop') !== 'stop') {
    return failed(`openclaw stopped before the end of its turn (${turn.stopReason ?? 'it gave no reason'})`);
  }
  return exit.status === 0 ? undefined : crashed('openclaw', exit);
}

/** Reads the reply that OpenClaw prints as it exits, and settles the meter by it. */
export function readOpenClaw(exit: Exit, reply: string, meter: Meter): Reading {
  const turn = parseAs(z.union([gatewaySchema, flatSchema]), reply);
  if (!turn) return { text: '', reply, failure: unanswered('openclaw', exit) };
  const text = turn.payloads.findLast((payload) => payload.text && !payload.isError)?.text ?? '';
  // A model whose price is not set costs 0 here, and then the meter's own count is the better one.
  if (turn.usage && (turn.costUsd || !meter.usage))
    meter.settle([{ ...turn.usage, dollars: turn.costUsd === 0 ? undefined : turn.costUsd }]);
  return { text, reply, failure: failureOf(turn, exit) };
}
