import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished } from 'vitest';
import { ROOT, type Project, type RunOptions } from '../support/project.ts';

/** The SDK's client, on a server that this command starts. */
export async function connect(command: string, args: string[], { cwd, env }: RunOptions = {}) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StdioClientTransport({ command, args, cwd, env: env as Record<string, string> }));
  onTestFinished(() => client.close());

  async function send(name: string, input: object = {}) {
    const { content, isError = false } = await client.callTool({ name, arguments: { ...input } });
    return { isError, texts: content.map((block) => (block.type === 'text' ? block.text : '')) };
  }
  async function texts(name: string, input?: object) {
    const answer = await send(name, input);
    if (answer.isError) throw new Error(answer.texts.join('\n'));
    return answer.texts;
  }
  return {
    client,
    texts,
    call: async (name: string, input?: object) => JSON.parse((await texts(name, input))[0] ?? ''),
    tools: async () => new Map((await client.listTools()).tools.map((tool) => [tool.name, tool])),
  };
}

/** A person's assistant, with `rouse mcp` on their project. */
export function assistantOf(project: Project, args: string[] = [], options: RunOptions = {}) {
  return connect(process.execPath, [join(ROOT, 'dist/rouse.cjs'), 'mcp', ...args], {
    cwd: options.cwd ?? project.dir,
    env: { ...project.env, ...options.env },
  });
}
