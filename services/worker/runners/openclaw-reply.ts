import { z } from 'zod';
import type { Failure } from '../../../shared/domain/failure.ts';
import type { Usage } from '../../../shared/domain/run.ts';
import { crashed, failed, reported, unanswered } from './failure.ts';
import { parseAs } from './reply.ts';
import type { Exit, Reading } from './runner.ts';

const count = z.number().default(0);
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

function usageOf({ usage, costUsd }: Turn): Usage | undefined {
  if (!usage) return undefined;
  const { input, output, cacheRead, cacheWrite } = usage;
  const tokens = input + output + cacheRead + cacheWrite;
  // A model whose price is not set costs 0 here.
  return { inputTokens: input, outputTokens: output, tokens, ...(costUsd ? { dollars: costUsd } : {}) };
}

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

export function readOpenClaw(exit: Exit): Reading {
  const turn = parseAs(z.union([gatewaySchema, flatSchema]), exit.stdout);
  if (!turn) return { text: '', failure: unanswered('openclaw', exit) };
  const text = turn.payloads.findLast((payload) => payload.text && !payload.isError)?.text ?? '';
  return { text, usage: usageOf(turn), failure: failureOf(turn, exit) };
}
