import { expect, test } from 'vitest';
import { acp } from '../../services/worker/runners/acp.ts';
import { until } from '../support/wait.ts';
import { converse, specFor } from './spec.ts';

const update = (sessionUpdate: string, fields: object) => ({
  jsonrpc: '2.0',
  method: 'session/update',
  params: { sessionId: 's', update: { sessionUpdate, ...fields } },
});
const chunk = (text: string) => update('agent_message_chunk', { content: { type: 'text', text } });

function agent(resume?: object, command = ['some-agent']) {
  const program = converse(acp, { ...specFor({ runner: 'acp', command }), resume });
  const answered = new Set();
  const next = (method: string) =>
    until(() => program.sent.find((sent) => sent.method === method && !answered.has(sent)), method);
  async function answer(method: string, reply: object, ...first: object[]) {
    const request = await next(method);
    answered.add(request);
    program.print(...first, { jsonrpc: '2.0', id: request.id, ...reply });
    return request.params;
  }
  const initialize = (loadSession = false) =>
    answer('initialize', { result: { protocolVersion: 1, agentCapabilities: { loadSession } } });
  return Object.assign(program, {
    next,
    answer,
    initialize,
    async open() {
      await initialize();
      await answer('session/new', { result: { sessionId: 's' } });
      await next('session/prompt');
    },
    async finish(reply: object = { result: { stopReason: 'end_turn' } }, ...first: object[]) {
      await answer('session/prompt', reply, ...first);
      await until(() => program.closed, 'the end of the conversation');
      return program.end();
    },
  });
}

test('joins the pieces of a message, and keeps them out of the raw output, where a secret could not be masked', async () => {
  const program = agent();
  await program.open();
  expect(program.print(chunk('The key is sk-ab'), chunk('cdef'))).toEqual(['fragment', 'fragment']);
  expect(await program.finish()).toEqual({ text: 'The key is sk-abcdef' });
  expect(program.events).toEqual([{ type: 'message', text: 'The key is sk-abcdef' }]);
});

test('approves everyday tools, and shows its refusal of others', async () => {
  const program = agent();
  await program.open();
  const options = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({
    kind,
    name: kind,
    optionId: kind,
  }));
  const ask = async (id: string, kind: string) => {
    const params = { sessionId: 's', toolCall: { toolCallId: id, title: id, kind }, options };
    program.print({ jsonrpc: '2.0', id, method: 'session/request_permission', params });
    return (await until(() => program.sent.find((sent) => sent.id === id))).result.outcome.optionId;
  };
  expect([await ask('ls', 'execute'), await ask('send_mail', 'other')]).toEqual([
    'allow_once',
    'reject_once',
  ]);
  expect(program.events.map(({ type }) => type)).toEqual(['tool_call', 'tool_call', 'denial']);
});

test('an unknown agent gets a note as its next turn, and its turn is not cancelled for it', async () => {
  const program = agent();
  await program.open();
  const delivered = program.tell('Use a zebra');
  expect(delivered()).toBe(false);
  await program.answer('session/prompt', { result: { stopReason: 'end_turn' } });
  expect((await program.next('session/prompt')).params.prompt).toEqual([
    { type: 'text', text: 'Use a zebra' },
  ]);
  expect(delivered()).toBe(true);
  expect(program.sent.map(({ method }) => method)).not.toContain('session/cancel');
});

test('a resumed run neither shows nor pays for the history that is replayed', async () => {
  const program = agent({ id: 's', cwd: '/', dollars: 2 });
  await program.initialize(true);
  await program.answer('session/load', { result: {} }, chunk('Long ago'));
  const cost = update('usage_update', { used: 10, size: 100, cost: { amount: 2.5, currency: 'USD' } });
  await program.finish(undefined, chunk('Now'), cost);
  expect(program.events).toEqual([{ type: 'message', text: 'Now' }]);
  expect(program.meter.usage?.dollars).toBe(0.5);
  expect(program.saved.at(-1)).toEqual({ id: 's', dollars: 2.5 });
});

test('an agent that cannot load sessions is started afresh, and none is resumed in another folder', async () => {
  const program = agent({ id: 's', cwd: '/' });
  await program.initialize(false);
  await until(() => program.closed);
  expect(await program.end()).toMatchObject({ cannotResume: true });
  const spec = specFor();
  expect([spec.workspace, '/elsewhere'].map((cwd) => acp.canResume?.(spec, { id: 's', cwd }))).toEqual([
    true,
    false,
  ]);
});

test.each([
  [{ error: { code: 503, message: 'No' } }, { pause: {}, outage: true }],
  [{ error: { code: -32000, message: 'No' } }, { pause: {}, outage: true }],
  [{ error: { code: -32603, message: 'No', data: { errorName: 'APIError' } } }, { pause: {} }],
  [{ error: { code: 400, message: 'No' } }, {}],
  [{ result: { stopReason: 'refusal' } }, {}],
])('judges the reply %j', async (reply, expected) => {
  const program = agent();
  await program.open();
  const { pause, outage } = (await program.finish(reply)).failure!;
  expect({ pause, outage }).toEqual(expected);
});

test('a program that dies in its turn has failed, and what it used is estimated', async () => {
  const program = agent();
  await program.open();
  program.print(chunk('x'.repeat(4000)));
  const { failure } = await program.end(137, { stderr: 'Killed' });
  expect(failure).toEqual({ class: 'agent_blocker', message: 'some-agent exited with status 137: Killed' });
  expect(program.meter.usage).toMatchObject({ outputTokens: 1000, estimated: true });
});

test('a session that cannot be opened pauses the role', async () => {
  const program = agent();
  await program.initialize();
  await program.answer('session/new', { error: { code: -32603, message: 'No model is set' } });
  await until(() => program.closed);
  expect((await program.end()).failure).toMatchObject({ message: 'some-agent: No model is set', pause: {} });
});
