import { expect, test } from 'vitest';
import { codex } from '../../services/worker/runners/codex.ts';
import { until } from '../support/wait.ts';
import { converse, specFor } from './spec.ts';

const event = (method: string, params: object) => ({ method, params: { threadId: 't', ...params } });
const completed = (error?: object) =>
  event('turn/completed', { turn: { status: error ? 'failed' : 'completed', error } });
const used = (turnId: string, totalTokens: number) => {
  const last = { inputTokens: 140, cachedInputTokens: 40, outputTokens: 10 };
  return event('thread/tokenUsage/updated', { turnId, tokenUsage: { total: { totalTokens }, last } });
};

/** A Codex that has begun the turn `first`. */
async function started(model = 'no-such-model') {
  const program = converse(codex, specFor({ runner: 'codex' }));
  const request = (method: string) =>
    until(() => program.sent.findLast((sent) => sent.method === method), method);
  program.print({ id: (await request('initialize')).id, result: {} });
  program.print({ id: (await request('thread/start')).id, result: { thread: { id: 't' }, model } });
  await request('turn/start');
  program.print(event('turn/started', { turn: { id: 'first' } }));
  return program;
}

async function failureOn(error: object) {
  const program = await started();
  program.print(completed(error));
  return (await program.end()).failure;
}

test('reads the last message, and counts only its own requests, each once', async () => {
  const program = await started();
  const said = (text: string) => event('item/completed', { item: { type: 'agentMessage', id: text, text } });
  const retry = event('error', { error: { message: 'Reconnecting: 429 Too Many Requests' } });
  program.print(used('earlier', 900), retry, said('Looking'), used('first', 1050), used('first', 1050));
  program.print(said('Done'), used('first', 1200), completed());
  expect(await program.end()).toEqual({ text: 'Done' });
  expect(program.meter.usage).toEqual({ inputTokens: 200, outputTokens: 20, tokens: 300 });
});

test('estimates the cost of a model that has a list price', async () => {
  const program = await started('gpt-5');
  program.print(used('first', 150));
  expect(program.meter.usage).toMatchObject({ dollars: 0.00023, estimated: true });
});

test('a note that misses its turn starts another', async () => {
  const program = await started();
  const delivered = program.tell('Use a zebra');
  program.print(completed());
  const { method, params } = program.sent.at(-1);
  expect([method, params.input[0].text, delivered(), program.closed]).toEqual([
    'turn/start',
    'Use a zebra',
    false,
    false,
  ]);
  const item = { type: 'userMessage', id: 'u', clientId: params.clientUserMessageId };
  program.print(
    event('turn/started', { turn: { id: 'second' } }),
    event('item/started', { item }),
    completed(),
  );
  expect([delivered(), program.closed]).toEqual([true, true]);
});

test.each([
  'usageLimitExceeded',
  'apiKeySpendLimitExceeded',
  'organizationSpendLimitExceeded',
  'rateLimitExceeded',
  'flexUnavailable',
  'serverOverloaded',
  'policyCapacityUnavailable',
  'internalServerError',
  'modelNotFound',
  'unauthorized',
  { responseStreamDisconnected: { httpStatusCode: null } },
  { responseTooManyFailedAttempts: { httpStatusCode: 502 } },
])('pauses on the code %j', async (codexErrorInfo) => {
  expect(await failureOn({ message: 'Sorry', codexErrorInfo })).toMatchObject({
    message: 'codex: Sorry',
    pause: {},
  });
});

test.each(['contextWindowExceeded', 'badRequest', { httpConnectionFailed: { httpStatusCode: 400 } }])(
  'charges the attempt for the code %j',
  async (codexErrorInfo) => {
    expect(await failureOn({ message: 'Sorry', codexErrorInfo })).toEqual({
      class: 'agent_blocker',
      message: 'codex: Sorry',
    });
  },
);

test('a usage limit pauses until the minute that it names is over', async () => {
  const message = 'You’ve hit your usage limit. Try later, or try again at Jan 2nd, 2099 9:36 PM.';
  expect((await failureOn({ message }))?.pause).toEqual({ until: new Date(2099, 0, 2, 21, 37).getTime() });
});

test('a turn that never ends is a failure', async () => {
  expect((await (await started()).end()).failure?.class).toBe('agent_blocker');
});

test('opens .git only in a checkout, and turns the flags of `codex exec` into settings, which come last', () => {
  const spec = specFor({ repo: '.', args: ['--model=m2', '--add-dir', '/data', '-c', 'a=b'] });
  expect(codex.launch(spec).command.slice(-6)).toEqual([
    ...['-c', `sandbox_workspace_write.writable_roots=["${spec.workspace}/.git","/data"]`],
    ...['-c', 'model="m2"', '-c', 'a=b'],
  ]);
  expect(codex.launch(specFor()).command.join()).not.toContain('writable_roots');
});
