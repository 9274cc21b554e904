// What a run's record holds of its agent's conversation.
import { z } from 'zod';
import { count, name } from './common.ts';

/** What a later run needs in order to go on with an agent's conversation. */
export const savedConversation = z.object({
  id: name.describe("The program's own name for it"),
  cwd: z.string().describe('The working directory that it had'),
  dollars: z
    .number()
    .min(0)
    .optional()
    .describe('Its cost over all runs, for a program that reports only that'),
});
export type SavedConversation = z.infer<typeof savedConversation>;

/** How much of its bead an agent has been shown. */
export const seen = z.object({
  comments: count,
  texts: z.record(name, name).describe("A digest of each of the bead's fields of text"),
});
export type Seen = z.infer<typeof seen>;

/** What was said or changed on a bead since its agent last looked. */
export const news = z.object({
  comments: z.array(z.object({ author: z.string(), text: z.string() })),
  changes: z.array(z.object({ field: z.string(), text: z.string() })),
  /** What the agent has seen once it has been told all this. */
  seen,
});
export type News = z.infer<typeof news>;
