import { shellWord } from '../../../shared/support/text.ts';
import {
  gatewayHasSoul,
  includeRoots,
  runConfigFile,
  runStateDir,
  writeRunConfig,
} from './openclaw-config.ts';
import { readOpenClaw } from './openclaw-reply.ts';
import type { RunSpec, Runner } from './runner.ts';

/**
 * A local run is `agent exec`, not `agent --local`: only `exec` reaches the user's stored logins and
 * plugins from a state directory of its own, which each run needs because OpenClaw locks it.
 * `exec` accepts `--agent` but takes its agent from the config, so both name the same one.
 */
function modeArgs(spec: RunSpec): string[] {
  return spec.agent.gateway
    ? ['--session-key', `rouse-${spec.runId}`]
    : ['exec', '--config', runConfigFile(spec), '--state-dir', runStateDir(spec), '--cwd', spec.workspace];
}

export const openclaw: Runner = {
  launch: (spec) => ({
    command: [
      ...['openclaw', 'agent', '--message-file', spec.promptFile, '--agent', spec.agent.agentId],
      ...modeArgs(spec),
      ...['--json', '--timeout', String(Math.ceil(spec.timeoutSeconds))],
      ...spec.agent.args,
    ],
    env: {
      // Otherwise OpenClaw starts itself again in a new process group, which outlives a kill.
      OPENCLAW_NO_RESPAWN: '1',
      ...(!spec.agent.gateway && { OPENCLAW_INCLUDE_ROOTS: includeRoots(spec) }),
    },
  }),

  async prepare(spec) {
    if (!spec.agent.gateway) await writeRunConfig(spec);
  },

  read: readOpenClaw,

  loadsSoul: (spec) => spec.agent.gateway && gatewayHasSoul(spec),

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
