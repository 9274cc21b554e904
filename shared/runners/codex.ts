import { crashed } from './failure.ts';
import type { Runner } from './runner.ts';

export const codex: Runner = {
  launch: (job) => ({
    command: [
      'codex',
      'exec',
      '--json',
      '--sandbox',
      'workspace-write',
      '--skip-git-repo-check',
      ...job.agent.args,
    ],
  }),
  read: (exit) => ({
    text: exit.stdout.trim(),
    failure: exit.status === 0 ? undefined : crashed('codex', exit),
  }),
};
