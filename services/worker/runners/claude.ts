import { z } from 'zod';
import type { Usage } from '../../../shared/domain/run.ts';
import { crashed, reported, unanswered } from './failure.ts';
import { parseLines } from './reply.ts';
import type { Runner } from './runner.ts';

/** Tools that leave the run's branch, or that wait for a later turn, which never comes. */
const DENIED_TOOLS = ['EnterWorktree', 'CronCreate', 'ScheduleWakeup', 'Monitor'];

const count = z.number().default(0);
const tokensSchema = z.object({
  inputTokens: count,
  outputTokens: count,
  cacheReadInputTokens: count,
  cacheCreationInputTokens: count,
});
const resultSchema = z.object({
  type: z.literal('result'),
  subtype: z.string(),
  /** Can be true beside the subtype `success`. */
  is_error: z.boolean(),
  result: z.string().default(''),
  errors: z.array(z.string()).default([]),
  api_error: z.string().nullish(),
  total_cost_usd: z.number().optional(),
  modelUsage: z.record(z.string(), tokensSchema).default({}),
});
const messageSchema = z.object({
  type: z.literal('assistant'),
  message: z.object({
    id: z.string(),
    usage: z.object({
      input_tokens: count,
      output_tokens: count,
      cache_read_input_tokens: count,
      cache_creation_input_tokens: count,
    }),
  }),
});
const apiErrorSchema = z.object({ type: z.literal('assistant'), error: z.string() });
const limitSchema = z.object({
  type: z.literal('rate_limit_event'),
  rate_limit_info: z.object({ status: z.literal('rejected'), resetsAt: z.number() }),
});

function usageOf(parts: z.infer<typeof tokensSchema>[], dollars?: number): Usage | undefined {
  const usage = { inputTokens: 0, outputTokens: 0, tokens: 0 };
  for (const part of parts) {
    usage.inputTokens += part.inputTokens;
    usage.outputTokens += part.outputTokens;
    usage.tokens +=
      part.inputTokens + part.outputTokens + part.cacheReadInputTokens + part.cacheCreationInputTokens;
  }
  return usage.tokens > 0 ? { ...usage, ...(dollars ? { dollars } : {}) } : undefined;
}

/** For a run that ended before its result. It is a floor, since only the end of the stream is at hand. */
function usageSoFar(stdout: string): Usage | undefined {
  // A message is printed once for each of its parts.
  const messages = new Map(
    parseLines(messageSchema, stdout).map(({ message }) => [message.id, message.usage]),
  );
  return usageOf(
    [...messages.values()].map((usage) => ({
      inputTokens: usage.input_tokens,
      outputTokens: usage.output_tokens,
      cacheReadInputTokens: usage.cache_read_input_tokens,
      cacheCreationInputTokens: usage.cache_creation_input_tokens,
    })),
  );
}

export const claude: Runner = {
  launch: (spec) => ({
    command: [
      // Only the stream gives a limit's reset time, and it makes the run's log live.
      ...['claude', '--print', '--output-format', 'stream-json', '--verbose', '--no-session-persistence'],
      // Nobody is there to approve. `bypassPermissions` would also approve every MCP tool of the user's.
      ...[
        '--permission-mode',
        'acceptEdits',
        '--allowedTools=Bash',
        `--disallowedTools=${DENIED_TOOLS.join()}`,
      ],
      ...spec.agent.args,
    ],
    env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1' },
  }),

  read(exit) {
    const result = parseLines(resultSchema, exit.stdout).at(-1);
    if (!result) return { text: '', usage: usageSoFar(exit.stdout), failure: unanswered('claude', exit) };
    // Summed over the models, since subagents may use others.
    const usage = usageOf(Object.values(result.modelUsage), result.total_cost_usd);
    if (!result.is_error && result.subtype === 'success') {
      return { text: result.result, usage, failure: exit.status === 0 ? undefined : crashed('claude', exit) };
    }
    const code = [parseLines(apiErrorSchema, exit.stdout).at(-1)?.error, result.api_error].join(' ');
    const resetsAt = parseLines(limitSchema, exit.stdout).at(-1)?.rate_limit_info.resetsAt;
    const message = result.result || result.errors.join('; ') || result.subtype;
    return {
      text: '',
      usage,
      failure: reported('claude', message, { code, until: resetsAt && resetsAt * 1000 }),
    };
  },
};
