import { z } from 'zod';
import { shellWord } from '../../../shared/support/text.ts';
import { cwdOf } from './folders.ts';
import {
  gatewayHasSoul,
  includeRoots,
  runConfigFile,
  runStateDir,
  writeRunConfig,
} from './openclaw-config.ts';
import { GatewayConversation, sessionKey } from './openclaw-gateway.ts';
import { messageSchema, record } from './openclaw-messages.ts';
import { readOpenClaw } from './openclaw-reply.ts';
import { parseAs } from './reply.ts';
import type { Channel, Conversation, Note, RunSpec, Runner } from './runner.ts';

const pluginLine = z.object({ rouse: messageSchema.optional().catch(undefined) });

/**
 * A local run is `agent exec`, not `agent --local`: only `exec` reaches the user's stored logins and
 * plugins from a state directory of its own, which each run needs because OpenClaw locks it.
 * `exec` accepts `--agent` but takes its agent from the config, so both name the same one.
 */
function modeArgs(spec: RunSpec): string[] {
  return spec.agent.gateway
    ? ['--session-key', sessionKey(spec)]
    : ['exec', '--config', runConfigFile(spec), '--state-dir', runStateDir(spec), '--cwd', cwdOf(spec)];
}

/** `agent exec` always starts a new conversation, so there is none to save. */
function localConversation(channel: Channel): Conversation {
  const notes = new Set<Note>();
  return {
    tell(note) {
      notes.add(note);
      channel.send(note.text);
    },
    read(line) {
      const message = parseAs(pluginLine, line)?.rouse;
      if (message) record(channel, message);
      for (const note of notes)
        if (message?.role === 'user' && message.content.includes(note.text) && notes.delete(note))
          note.delivered();
      // The reply is the last thing printed, and the only JSON that spans lines.
      if (line === '}') channel.close();
    },
    end: (exit) =>
      readOpenClaw(exit, exit.stdout.slice(Math.max(0, exit.stdout.lastIndexOf('\n{\n'))), channel.meter),
  };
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

  canResume: ({ agent }) => agent.gateway,

  open: (channel, spec) =>
    spec.agent.gateway ? new GatewayConversation(channel, spec) : localConversation(channel),

  loadsSoul: (spec) => spec.agent.gateway && gatewayHasSoul(spec),

  postscript(spec) {
    const { agent, workspace, binDir } = spec;
    if (!agent.gateway) return undefined;
    return [
      `Your shell does not start in this run's workspace, ${workspace}, and does not have this run's \`bd\` and \`rouse\`.`,
      'Give file tools full paths inside that workspace, and begin every shell command with:',
      '',
      `    cd ${shellWord(cwdOf(spec))} && export PATH=${shellWord(binDir)}:"$PATH" &&`,
    ].join('\n');
  },
};
