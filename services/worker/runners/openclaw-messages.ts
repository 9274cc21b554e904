// The messages of an OpenClaw conversation, which have one shape in a local run and in a gateway's history.
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { inputText, listOf, textContent, tokenCount } from './reply.ts';
import type { Channel } from './runner.ts';

const block = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('thinking'), thinking: z.string() }),
  z.object({ type: z.literal('toolCall'), id: z.string(), name: z.string(), arguments: z.unknown() }),
]);

const usage = z.object({
  input: tokenCount,
  output: tokenCount,
  cacheRead: tokenCount,
  cacheWrite: tokenCount,
  cost: z.object({ total: z.number() }).optional().catch(undefined),
});

export const messageSchema = z.discriminatedUnion('role', [
  z.object({ role: z.literal('user'), content: textContent }),
  z.object({
    role: z.literal('assistant'),
    content: listOf(block),
    model: z.string().optional(),
    usage: usage.optional(),
    errorMessage: z.string().optional(),
  }),
  z.object({
    role: z.literal('toolResult'),
    toolCallId: z.string(),
    content: textContent,
    isError: z.boolean().catch(false),
  }),
]);
export type Message = z.infer<typeof messageSchema>;

/** Puts a message of the agent's, or a tool's result, into the transcript and the meter. */
export function record(channel: Channel, message: Message): void {
  if (message.role === 'user') return;
  if (message.role === 'toolResult')
    return channel.emit({
      type: 'tool_result',
      id: message.toolCallId,
      failed: message.isError,
      text: message.content,
    });
  for (const part of message.content) {
    if (part.type === 'text') channel.emit({ type: 'message', text: part.text });
    else if (part.type === 'thinking') channel.emit({ type: 'thought', text: part.thinking });
    else channel.emit({ type: 'tool_call', id: part.id, name: part.name, text: inputText(part.arguments) });
  }
  if (message.errorMessage) channel.emit({ type: 'warning', text: message.errorMessage });
  const { cost, ...tokens } = message.usage ?? {};
  // A model whose price is not set costs 0 here.
  if (message.usage)
    channel.meter.count(randomUUID(), {
      ...tokens,
      model: message.model,
      dollars: cost?.total === 0 ? undefined : cost?.total,
    });
}
