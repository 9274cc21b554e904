import { shellWord } from '../support/text.ts';
import {
  gatewayHasSoul,
  includeRoots,
  runConfigFile,
  runStateDir,
  writeRunConfig,
} from './openclaw-config.ts';
import { readOpenClaw } from './openclaw-reply.ts';
import type { Job, Runner } from './runner.ts';

/**
 * A local run is `agent exec`, not `agent --local`: only `exec` reaches the user's stored logins and
 * plugins from a state directory of its own, which each run needs because OpenClaw locks it.
 * `exec` accepts `--agent` but takes its agent from the config, so both name the same one.
 */
function modeArgs(job: Job): string[] {
  return job.agent.gateway
    ? ['--session-key', `rouse-${job.runId}`]
    : ['exec', '--config', runConfigFile(job), '--state-dir', runStateDir(job), '--cwd', job.workspace];
}

export const openclaw: Runner = {
  launch: (job) => ({
    command: [
      ...['openclaw', 'agent', '--message-file', job.promptFile, '--agent', job.agent.agentId],
      ...modeArgs(job),
      ...['--json', '--timeout', String(Math.ceil(job.timeoutSeconds))],
      ...job.agent.args,
    ],
    env: {
      // Otherwise OpenClaw starts itself again in a new process group, which outlives a kill.
      OPENCLAW_NO_RESPAWN: '1',
      ...(!job.agent.gateway && { OPENCLAW_INCLUDE_ROOTS: includeRoots(job) }),
    },
  }),

  async prepare(job) {
    if (!job.agent.gateway) await writeRunConfig(job);
  },

  read: readOpenClaw,

  loadsSoul: (job) => job.agent.gateway && gatewayHasSoul(job),

  postscript({ agent, workspace, binDir }) {
    if (!agent.gateway) return undefined;
    return [
      `Your shell does not start in this run's workspace, ${workspace}, and does not have this run's \`bd\` and \`rouse\`.`,
      'Give file tools full paths inside that workspace, and begin every shell command with:',
      '',
      `    cd ${shellWord(workspace)} && export PATH=${shellWord(binDir)}:"$PATH" &&`,
    ].join('\n');
  },
};
