import { z } from 'zod';
import { count, time } from './common.ts';
import { usage } from './runs.ts';

const event = z.object({ at: time.optional() });
const text = z.string();
const id = z.string().describe('The same for a call and its result or denial');

/** One thing that happened in a run, in the same words for every runner. */
const transcriptEvent = z.discriminatedUnion('type', [
  event.extend({ type: z.literal('message'), text }).describe("The agent's words"),
  event.extend({ type: z.literal('thought'), text }),
  event
    .extend({ type: z.literal('note'), text })
    .describe("A person's words, at the moment that the agent got them"),
  event.extend({ type: z.literal('tool_call'), id, name: z.string(), text }),
  event.extend({ type: z.literal('tool_result'), id, failed: z.boolean(), text }),
  event.extend({ type: z.literal('denial'), id, name: z.string(), text }).describe('A tool call was refused'),
  event.extend({ type: z.literal('usage'), usage }).describe('All that the run has used so far'),
  event
    .extend({ type: z.literal('warning'), text })
    .describe('Trouble, such as a request that is tried again'),
  event
    .extend({ type: z.literal('output'), text })
    .describe('What a plain program printed. It need not end at a line'),
  event.extend({ type: z.literal('check'), text }).describe("The end of the output of the run's last check"),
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
