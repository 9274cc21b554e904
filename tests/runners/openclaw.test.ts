import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { openclaw } from '../../services/worker/runners/openclaw.ts';
import type { RunSpec } from '../../services/worker/runners/runner.ts';
import { converse, readAll, specFor } from './spec.ts';

function writeInHome(spec: RunSpec, path: string, text: string) {
  const file = join(spec.env.HOME!, path);
  mkdirSync(join(file, '..'), { recursive: true });
  writeFileSync(file, text);
  return file;
}

describe('the launch', () => {
  test.each([false, true])('names the agent, JSON and the timeout (gateway: %s)', (gateway) => {
    expect(openclaw.launch(specFor({ gateway })).command.join(' ')).toMatch(
      /^openclaw agent .*--agent b4-dev .*--json --timeout 120$/,
    );
  });

  test('gives each run through a gateway its own conversation', () => {
    expect(openclaw.launch(specFor({ gateway: true })).command.join(' ')).toContain(
      '--session-key agent:b4-dev:rouse-run-1',
    );
  });

  test('tells only an agent behind a gateway where its workspace and bd are', () => {
    const spec = specFor({ gateway: true });
    expect(openclaw.postscript?.(spec)).toContain(
      `cd '${spec.workspace}' && export PATH=${spec.binDir}:"$PATH"`,
    );
    expect(openclaw.postscript?.(specFor())).toBeUndefined();
  });

  test("leaves the soul to a gateway only if that has the role's own", () => {
    const spec = specFor({ gateway: true });
    writeInHome(spec, 'SOUL.md', 'You are dev');
    writeInHome(spec, '.openclaw/openclaw.json', '{agents: {entries: {"b4-dev": {workspace: "~/ws"}}}}');
    writeInHome(spec, 'ws/SOUL.md', 'You are a butler');
    expect(openclaw.loadsSoul?.(spec)).toBe(false);
    writeInHome(spec, 'ws/SOUL.md', 'You are dev\n');
    expect(openclaw.loadsSoul?.(spec)).toBe(true);
  });
});

describe("a local run's config", () => {
  test.each([
    ['{}', { ownership: 'explicit', entries: { 'b4-dev': {} } }],
    ['{list: [{id: "main", default: true}]}', { list: [{ id: 'b4-dev' }] }],
    ['{entries: {"B4-dev": {}}}', {}],
  ])('adds the agent to the roster %s, and copies no key', async (agents, added) => {
    const spec = specFor();
    const text = `{agents: ${agents}, apiKey: "dummy-key"}`;
    const userFile = writeInHome(spec, '.openclaw/openclaw.json', text);
    await openclaw.prepare?.(spec);

    const config = JSON.parse(readFileSync(join(spec.scratch, 'openclaw.json'), 'utf8'));
    expect(config.agents).toEqual({ ...added, defaults: { systemAgent: { agentId: 'b4-dev' } } });
    expect(config.$include).toContain(userFile);
    expect(readFileSync(userFile, 'utf8')).toBe(text);
    for (const name of readdirSync(spec.scratch).filter((name) => name.endsWith('.json'))) {
      expect(readFileSync(join(spec.scratch, name), 'utf8')).not.toContain('dummy-key');
    }
  });

  test.each([
    ['{}', undefined],
    ['{plugins: {allow: ["mine"]}}', ['rouse']],
  ])('adds its plugin to the allowed ones only if there is such a list: %s', async (text, allow) => {
    const spec = specFor();
    writeInHome(spec, '.openclaw/openclaw.json', text);
    await openclaw.prepare?.(spec);
    expect(JSON.parse(readFileSync(join(spec.scratch, 'openclaw.json'), 'utf8')).plugins.allow).toEqual(
      allow,
    );
  });

  test('is refused if the config that the user named is missing', async () => {
    await expect(openclaw.prepare?.(specFor({}, { OPENCLAW_CONFIG_PATH: '~/gone.json' }))).rejects.toThrow(
      /gone.json, which does not exist/,
    );
  });
});

describe('the reply', () => {
  const read = (status: number, reply: object) => readAll(openclaw, status, reply);
  const usage = { input: 200, output: 20, cacheRead: 80, cacheWrite: 0, total: 300 };
  const payloads = [{ text: 'Looking' }, { text: 'Done', mediaUrl: null }];
  const gateway = (meta: object) => ({ runId: 'r', status: 'ok', result: { payloads, meta } });

  test.each([
    ['a local run', { ok: true, status: 'ok', payloads, usage, costUsd: 0.5 }],
    ['a gateway', gateway({ stopReason: 'stop', aborted: false, agentMeta: { usage, costUsd: 0.5 } })],
  ])('of %s gives the text, tokens and cost', async (_, reply) => {
    expect(await read(0, reply)).toMatchObject({
      text: 'Done',
      usage: { inputTokens: 200, outputTokens: 20, tokens: 300, dollars: 0.5 },
    });
  });

  test('has no cost for a model without a price', async () => {
    expect((await read(0, { ok: true, payloads, usage, costUsd: 0 })).usage).toEqual({
      inputTokens: 200,
      outputTokens: 20,
      tokens: 300,
    });
  });

  test('is a failure if the turn was cut short, even with exit 0', async () => {
    expect((await read(0, gateway({ stopReason: 'toolUse' }))).failure?.message).toContain(
      'before the end of its turn',
    );
  });

  test.each([
    'p/m1 request failed (authentication failed, HTTP 401).',
    'p (m1) returned a billing error',
    'API rate limit reached',
    'Gateway not reachable at ws://127.0.0.1:18789 (ECONNREFUSED).',
    'Unknown agent id "b4-dev".',
    'Invalid config at openclaw.json',
  ])('pauses on: %s', async (message) => {
    expect((await read(1, { ok: false, error: { message } })).failure).toMatchObject({
      class: 'environment_blocker',
      message: `openclaw: ${message}`,
      pause: {},
    });
  });

  test("does not pause on the words of the agent's own command", async () => {
    const error = { message: 'Exec failed: grep "rate limit" api.ts' };
    const { failure } = await read(1, {
      ok: false,
      error,
      toolSummary: { unresolvedError: { toolName: 'exec' } },
    });
    expect(failure).toEqual({ class: 'agent_blocker', message: `openclaw: ${error.message}` });
  });
});

test("a local run's messages are its transcript, and a note is delivered when it is among them", () => {
  const program = converse(openclaw);
  const delivered = program.tell('Use a zebra');
  const call = { type: 'toolCall', id: 'c', name: 'exec', arguments: { command: 'ls' } };
  program.print(
    { rouse: { role: 'user', content: 'The prompt' } },
    { rouse: { role: 'assistant', content: [call], usage: { input: 9, output: 1, cost: { total: 0.5 } } } },
    { rouse: { role: 'toolResult', toolCallId: 'c', content: [{ type: 'text', text: 'a.txt' }] } },
  );
  expect(delivered()).toBe(false);
  program.print({ rouse: { role: 'user', content: [{ type: 'text', text: 'Use a zebra' }] } });
  expect(delivered()).toBe(true);
  expect(program.events).toEqual([
    { type: 'tool_call', id: 'c', name: 'exec', text: 'ls' },
    { type: 'tool_result', id: 'c', failed: false, text: 'a.txt' },
  ]);
  expect(program.meter.usage).toMatchObject({ tokens: 10, dollars: 0.5 });
});
