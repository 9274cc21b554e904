import { join } from 'node:path';
import { z } from 'zod';
import type { Usage } from '../../../shared/domain/run.ts';
import { reported, unanswered } from './failure.ts';
import { parseLines } from './reply.ts';
import type { Runner } from './runner.ts';

/** Settings and not flags, because an entry's `args` can override a setting but not repeat a flag. */
const SETTINGS = [
  'approval_policy=never',
  'sandbox_mode=workspace-write',
  // Without it the sandbox also refuses Unix sockets, and so the run's `bd`.
  'sandbox_workspace_write.network_access=true',
  // A login shell sets PATH anew, which drops the run's `bd`.
  'allow_login_shell=false',
];

const messageSchema = z.object({
  type: z.literal('item.completed'),
  item: z.object({ type: z.literal('agent_message'), text: z.string() }),
});
const completedSchema = z.object({
  type: z.literal('turn.completed'),
  usage: z.object({
    input_tokens: z.number(),
    cached_input_tokens: z.number().default(0),
    output_tokens: z.number(),
  }),
});
const failedSchema = z.object({ type: z.literal('turn.failed'), error: z.object({ message: z.string() }) });

/** Codex counts cached tokens as part of the input, and gives no price. */
function usageOf({ usage }: z.infer<typeof completedSchema>): Usage {
  return {
    inputTokens: usage.input_tokens - usage.cached_input_tokens,
    outputTokens: usage.output_tokens,
    tokens: usage.input_tokens + usage.output_tokens,
  };
}

export const codex: Runner = {
  launch: ({ agent, workspace }) => ({
    command: [
      ...['codex', 'exec', '--json', '--ephemeral', '--skip-git-repo-check'],
      ...SETTINGS.flatMap((setting) => ['-c', setting]),
      // The sandbox keeps `.git` read-only unless it is named.
      ...(agent.repo ? ['--add-dir', join(workspace, '.git')] : []),
      ...agent.args,
    ],
  }),

  read(exit) {
    const text = parseLines(messageSchema, exit.stdout).at(-1)?.item.text ?? '';
    const error = parseLines(failedSchema, exit.stdout).at(-1)?.error;
    if (error) return { text, failure: reported('codex', error.message) };
    const completed = parseLines(completedSchema, exit.stdout).at(-1);
    const failure = completed && exit.status === 0 ? undefined : unanswered('codex', exit);
    return { text, usage: completed && usageOf(completed), failure };
  },
};
