// Reading a run's conversation, speaking into it, and what its worker asks while it goes on.
import { z } from 'zod';
import { MAX_NOTE_BYTES } from '../../domain/limits.ts';
import { comment } from '../../domain/schemas/beads.ts';
import { count, listOf, name, text } from '../../domain/schemas/common.ts';
import { news, seen } from '../../domain/schemas/conversation.ts';
import { spend } from '../../domain/schemas/fleet.ts';
import { allowance } from '../../domain/schemas/policy.ts';
import { transcriptPage } from '../../domain/schemas/transcript.ts';
import { ANYONE, asSeen, byRun, NO_AGENT, PEOPLE, SERVICES, tool, type Operation } from '../operation.ts';

const forServices = { callers: SERVICES, safeToRepeat: true };

/** A budget that a run shares with others, and what those others have used of it. */
const sharedBudget = z.object({ scope: z.enum(['bead', 'day']), allowance, spent: spend });
export type SharedBudget = z.infer<typeof sharedBudget>;

export const CONVERSATION_OPERATIONS = {
  transcript: {
    callers: NO_AGENT,
    safeToRepeat: true,
    tool: tool(
      'reads',
      'Gives a page of what an agent said and did in a run, and its check. Read on with "from" set to "next"; a huge "before" gives the last page.',
    ),
    input: byRun.extend({ from: count.optional(), before: count.optional() }),
    output: transcriptPage,
  },
  /** What each bead's own runs have used, in the order of the ids. */
  spendOn: {
    callers: ANYONE,
    safeToRepeat: true,
    input: z.strictObject({ ids: listOf(name, 100_000) }),
    output: z.array(spend),
  },
  /** Adds a note that the bead's agent must see before its work lands. */
  tell: {
    callers: PEOPLE,
    safeToRepeat: false,
    tool: tool(
      'spends',
      `Gives a bead's agent a note, which it sees before its work lands, even if it is running.`,
    ),
    input: asSeen.extend({ text: text(MAX_NOTE_BYTES) }),
    output: z.object({
      comment,
      runId: z.string().optional().describe('The run that is under way, if one is'),
    }),
  },
  /** What a live run must know. `after` is what its agent has been sent already, if that is more than it has seen. */
  pollRun: {
    ...forServices,
    input: byRun.extend({ after: seen.optional() }),
    output: z.object({ news: news.optional(), budgets: z.array(sharedBudget) }),
  },
  /** The agent has got news. This withdraws a request to close that it made without knowing it. */
  markSeen: { ...forServices, input: byRun.extend({ seen }), output: z.void() },
  /** The run was stopped at a limit, so its bead is parked and not tried again. */
  markCapped: { ...forServices, input: byRun.extend({ reason: z.string() }), output: z.void() },
} satisfies Record<string, Operation>;
