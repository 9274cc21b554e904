import { crashed } from './failure.ts';
import type { Runner } from './runner.ts';

export const openclaw: Runner = {
  launch: (job) => ({
    command: [
      'openclaw',
      'agent',
      ...(job.agent.gateway ? [] : ['--local']),
      '--agent',
      job.agent.agentId,
      '--message-file',
      job.promptFile,
      '--json',
      '--timeout',
      String(Math.ceil(job.timeoutSeconds)),
      ...job.agent.args,
    ],
  }),
  read: (exit) => ({
    text: exit.stdout.trim(),
    failure: exit.status === 0 ? undefined : crashed('openclaw', exit),
  }),
};
