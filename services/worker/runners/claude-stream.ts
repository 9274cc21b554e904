// The lines that `claude --output-format stream-json` prints, as far as Rouse reads them.
import { z } from 'zod';
import { listOf, textContent, tokenCount } from './reply.ts';

const requestUsage = z
  .object({
    input_tokens: z.number().nullish(),
    output_tokens: z.number().nullish(),
    cache_read_input_tokens: z.number().nullish(),
    cache_creation_input_tokens: z.number().nullish(),
  })
  .default({});
export type RequestUsage = z.infer<typeof requestUsage>;

const modelUsage = z.record(
  z.string(),
  z.object({
    inputTokens: tokenCount,
    outputTokens: tokenCount,
    cacheReadInputTokens: tokenCount,
    cacheCreationInputTokens: tokenCount,
    costUSD: z.number().optional(),
  }),
);
export type ModelUsage = z.infer<typeof modelUsage>;

const request = z.object({ id: z.string(), model: z.string().optional(), usage: requestUsage });
const block = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('thinking'), thinking: z.string() }),
  z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: z.unknown() }),
]);
export type Block = z.infer<typeof block>;

const toolResult = z.object({
  tool_use_id: z.string(),
  content: textContent,
  is_error: z.boolean().default(false),
});

const result = z.object({
  type: z.literal('result'),
  subtype: z.string(),
  /** Can be true beside the subtype `success`. */
  is_error: z.boolean(),
  result: z.string().default(''),
  errors: z.array(z.string()).default([]),
  api_error: z.string().nullish(),
  api_error_status: z.number().nullish(),
  /** Since the conversation began, so after a resume it includes earlier runs. */
  modelUsage: modelUsage.default({}),
  model_usage_since_last_result: modelUsage.optional(),
});
export type Result = z.infer<typeof result>;

const system = z.discriminatedUnion('subtype', [
  z.object({ type: z.literal('system'), subtype: z.literal('init'), session_id: z.string() }),
  z.object({
    type: z.literal('system'),
    subtype: z.literal('permission_denied'),
    tool_name: z.string(),
    tool_use_id: z.string(),
    message: z.string().default(''),
  }),
  z.object({
    type: z.literal('system'),
    subtype: z.literal('api_retry'),
    error: z.string(),
    error_status: z.number().nullish(),
  }),
]);
export type SystemLine = z.infer<typeof system>;

export const streamLine = z.discriminatedUnion('type', [
  system,
  result,
  z.object({
    type: z.literal('assistant'),
    message: request.extend({ content: listOf(block) }),
    /** Set when the message is Claude Code's own account of an error. */
    error: z.string().optional(),
  }),
  z.object({
    type: z.literal('user'),
    uuid: z.string().optional(),
    message: z.object({ content: listOf(toolResult) }),
  }),
  z.object({
    type: z.literal('stream_event'),
    parent_tool_use_id: z.string().nullish(),
    event: z.object({ message: request.optional(), usage: requestUsage.optional() }),
  }),
  z.object({
    type: z.literal('rate_limit_event'),
    rate_limit_info: z.object({ status: z.string(), resetsAt: z.number().optional() }),
  }),
]);
