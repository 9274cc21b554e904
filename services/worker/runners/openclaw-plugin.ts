// A local OpenClaw prints nothing until its turn is over, so each run loads this small plugin into it.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

export const PLUGIN_ID = 'rouse';

/**
 * Prints each message of the conversation as a line of JSON, and steers each line of stdin into the turn.
 * OpenClaw registers a plugin more than once in one process, and reports tools' results only as agent events.
 */
const SOURCE = `
import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';

const print = (message) => Writable.prototype.write.call(process.stdout, JSON.stringify({ rouse: message }) + '\\n');

async function steer(sessionId) {
  const { queueAgentHarnessMessage } = await import('openclaw/plugin-sdk/agent-harness-runtime');
  createInterface({ input: process.stdin }).on('line', (line) => queueAgentHarnessMessage(sessionId, JSON.parse(line)));
  process.stdin.unref();
}

export default {
  id: '${PLUGIN_ID}',
  register({ runtime: { events } }) {
    if (globalThis.rouseIsListening) return;
    globalThis.rouseIsListening = true;
    let steering;
    events.onSessionTranscriptUpdate(({ message, sessionId }) => {
      if (message && message.role !== 'toolResult') print(message);
      steering ??= steer(sessionId).catch((error) => console.error('Notes cannot reach this turn:', error.message));
    });
    events.onAgentEvent(({ stream, data }) => {
      if (stream !== 'tool' || data.phase !== 'result') return;
      print({ role: 'toolResult', toolCallId: data.toolCallId, isError: data.isError, content: data.result?.content });
    });
  },
};
`;

export async function writePlugin(dir: string): Promise<void> {
  const files = {
    'index.mjs': SOURCE,
    'package.json': JSON.stringify({
      name: PLUGIN_ID,
      version: '1.0.0',
      openclaw: { extensions: ['./index.mjs'] },
    }),
    'openclaw.plugin.json': JSON.stringify({
      id: PLUGIN_ID,
      activation: { onStartup: true },
      configSchema: { type: 'object' },
    }),
  };
  await mkdir(dir, { recursive: true, mode: 0o700 });
  for (const [name, text] of Object.entries(files)) await writeFile(join(dir, name), text, { mode: 0o600 });
}
