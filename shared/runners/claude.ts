import { crashed } from './failure.ts';
import type { Runner } from './runner.ts';

export const claude: Runner = {
  launch: (job) => ({ command: ['claude', '--print', '--output-format', 'json', ...job.agent.args] }),
  read: (exit) => ({
    text: exit.stdout.trim(),
    failure: exit.status === 0 ? undefined : crashed('claude', exit),
  }),
};
