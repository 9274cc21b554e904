import { z } from 'zod';
import type { Usage } from '../runs/run.ts';
import { crashed, reported, unanswered } from './failure.ts';
import { parseLines } from './reply.ts';
import type { Runner } from './runner.ts';

/** Tools that leave the run's branch, or that wait for a later turn, which never comes. */
const DENIED_TOOLS = ['EnterWorktree', 'CronCreate', 'ScheduleWakeup', 'Monitor'];

const count = z.number().default(0);
const resultSchema = z.object({
  type: z.literal('result'),
  subtype: z.string(),
  /** Can be true beside the subtype `success`. */
  is_error: z.boolean(),
  result: z.string().default(''),
  errors: z.array(z.string()).default([]),
  api_error: z.string().nullish(),
  total_cost_usd: z.number().optional(),
  modelUsage: z
    .record(
      z.string(),
      z.object({
        inputTokens: count,
        outputTokens: count,
        cacheReadInputTokens: count,
        cacheCreationInputTokens: count,
      }),
    )
    .default({}),
});
const apiErrorSchema = z.object({ type: z.literal('assistant'), error: z.string() });
const limitSchema = z.object({
  type: z.literal('rate_limit_event'),
  rate_limit_info: z.object({ status: z.literal('rejected'), resetsAt: z.number() }),
});

/** Summed over the models, since subagents may use others. */
function usageOf({ modelUsage, total_cost_usd: dollars }: z.infer<typeof resultSchema>): Usage | undefined {
  const usage = { inputTokens: 0, outputTokens: 0, tokens: 0 };
  for (const model of Object.values(modelUsage)) {
    usage.inputTokens += model.inputTokens;
    usage.outputTokens += model.outputTokens;
    usage.tokens +=
      model.inputTokens + model.outputTokens + model.cacheReadInputTokens + model.cacheCreationInputTokens;
  }
  return usage.tokens > 0 ? { ...usage, ...(dollars ? { dollars } : {}) } : undefined;
}

export const claude: Runner = {
  launch: (job) => ({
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
      ...job.agent.args,
    ],
    env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1' },
  }),

  read(exit) {
    const result = parseLines(resultSchema, exit.stdout).at(-1);
    if (!result) return { text: '', failure: unanswered('claude', exit) };
    const usage = usageOf(result);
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
