import { z } from 'zod';
import { count, time } from './common.ts';
import { usage } from './runs.ts';

const event = <Type extends string>(type: Type) => z.object({ type: z.literal(type), at: time.optional() });
const text = z.string();
const id = z.string().describe('The same for a call and its result or denial');

/** One thing that happened in a run, in the same words for every runner. */
export const transcriptEvent = z.discriminatedUnion('type', [
  event('message').extend({ text }).describe("The agent's words"),
  event('thought').extend({ text }),
  event('note').extend({ text }).describe("A person's words, at the moment that the agent got them"),
  event('tool_call').extend({ id, name: z.string(), text }),
  event('tool_result').extend({ id, failed: z.boolean(), text }),
  event('denial').extend({ id, name: z.string(), text }).describe('A tool call was refused'),
  event('usage').extend({ usage }).describe('All that the run has used so far'),
  event('warning').extend({ text }).describe('Trouble, such as a request that is tried again'),
  event('output').extend({ text }).describe('What a plain program printed. It need not end at a line'),
]);
export type TranscriptEvent = z.infer<typeof transcriptEvent>;

/** Where a page of a log lies. Positions mean nothing but what they are given back for. */
export const logPage = z.object({
  start: count.describe('What to give as `before` for the page before this one. The first page has 0'),
  next: count.describe('What to give as `from` next time'),
  more: z.boolean().describe('There is more to read already'),
  done: z.boolean().describe('This is the last page of a run that has ended'),
});
export type LogPage = z.infer<typeof logPage>;

export const transcriptPage = logPage.extend({ events: z.array(transcriptEvent) });
export type TranscriptPage = z.infer<typeof transcriptPage>;
