// What `codex app-server` prints, as far as Rouse reads it. `codex app-server generate-ts` writes out the whole protocol.
import { z } from 'zod';
import type { TranscriptEvent } from '../../../shared/domain/schemas/transcript.ts';
import { inputText, listOf, textContent, tokenCount } from './reply.ts';

const item = z.object({
  type: z.string(),
  id: z.string(),
  status: z.string().catch('completed'),
  /** Of a user's message: the id that Rouse gave it. */
  clientId: z.string().nullish(),
  text: z.string().catch(''),
  summary: listOf(z.string()),
  command: z.string().optional(),
  aggregatedOutput: z.string().nullish(),
  changes: listOf(z.object({ path: z.string(), diff: z.string() })),
  tool: z.string().optional(),
  arguments: z.unknown().optional(),
  query: z.string().nullish(),
  result: z.object({ content: textContent }).nullish().catch(undefined),
  error: z.object({ message: z.string() }).nullish().catch(undefined),
});
type Item = z.infer<typeof item>;

const turnError = z.object({
  message: z.string(),
  /** A name, or an object whose one key is the name. */
  codexErrorInfo: z
    .union([z.string(), z.record(z.string(), z.object({ httpStatusCode: z.number().nullish() }))])
    .nullish()
    .catch(undefined),
  additionalDetails: z.string().nullish(),
});
export type TurnError = z.infer<typeof turnError>;

const tokens = z.object({
  totalTokens: tokenCount,
  /** Includes the cached ones. */
  inputTokens: tokenCount,
  cachedInputTokens: tokenCount,
  cacheWriteInputTokens: tokenCount,
  outputTokens: tokenCount,
});

const ofThread = z.object({ threadId: z.string() });

export const notification = z.discriminatedUnion('method', [
  z.object({ method: z.literal('item/started'), params: ofThread.extend({ item }) }),
  z.object({ method: z.literal('item/completed'), params: ofThread.extend({ item }) }),
  z.object({
    method: z.literal('thread/tokenUsage/updated'),
    params: ofThread.extend({
      turnId: z.string(),
      tokenUsage: z.object({ total: tokens, last: tokens }),
    }),
  }),
  z.object({ method: z.literal('error'), params: ofThread.extend({ error: turnError }) }),
  z.object({
    method: z.literal('turn/started'),
    params: ofThread.extend({ turn: z.object({ id: z.string() }) }),
  }),
  z.object({
    method: z.literal('turn/completed'),
    params: ofThread.extend({ turn: z.object({ status: z.string(), error: turnError.nullish() }) }),
  }),
]);
export type Notification = z.infer<typeof notification>;

const TOOLS: Record<string, string | undefined> = {
  commandExecution: 'Shell',
  fileChange: 'Edit',
  webSearch: 'Search',
  mcpToolCall: 'Tool',
  dynamicToolCall: 'Tool',
  collabAgentToolCall: 'Agent',
};

/** The event for an item that has started, if it is a tool call. */
export function startOf({
  type,
  id,
  tool,
  command,
  changes,
  query,
  arguments: input,
}: Item): TranscriptEvent | undefined {
  const name = TOOLS[type];
  const edits = changes.map(({ path, diff }) => `${path}\n${diff}`).join('\n');
  const text = command ?? query ?? (edits || inputText(input));
  return name === undefined ? undefined : { type: 'tool_call', id, name: tool ?? name, text };
}

/** The event for an item that has ended. */
export function endOf({
  type,
  id,
  status,
  text,
  summary,
  aggregatedOutput,
  result,
  error,
}: Item): TranscriptEvent | undefined {
  if (type === 'agentMessage' || type === 'plan') return { type: 'message', text };
  if (type === 'reasoning') return { type: 'thought', text: summary.join('\n') };
  const name = TOOLS[type];
  if (name === undefined) return undefined;
  const output = aggregatedOutput ?? result?.content ?? error?.message ?? '';
  return status === 'declined'
    ? { type: 'denial', id, name, text: output || 'Codex declined it.' }
    : { type: 'tool_result', id, failed: status === 'failed', text: output };
}
