import { expect, test } from 'vitest';
import { claude } from '../../services/worker/runners/claude.ts';
import { converse, readAll, specFor } from './spec.ts';

const read = (status: number, ...lines: object[]) => readAll(claude, status, ...lines);
const result = (fields: object = {}) => ({ type: 'result', subtype: 'success', is_error: false, ...fields });
const assistant = (content: object[], more: object = {}) => ({
  type: 'assistant',
  message: { id: 'm', content },
  ...more,
});
const model = {
  inputTokens: 100,
  outputTokens: 10,
  cacheReadInputTokens: 40,
  cacheCreationInputTokens: 5,
  costUSD: 0.125,
};
const resumed = () => ({ ...specFor(), resume: { id: 'old', cwd: '/' } });

test('reads the last words, and the usage of every model', async () => {
  expect(
    await read(0, result({ result: 'Fixed the rate limit', modelUsage: { big: model, small: model } })),
  ).toEqual({
    text: 'Fixed the rate limit',
    usage: { inputTokens: 200, outputTokens: 20, tokens: 310, dollars: 0.25 },
  });
});

test('a resumed run is not billed for the runs before it', () => {
  const program = converse(claude, resumed());
  program.print(
    result({ modelUsage: { big: model, old: model }, model_usage_since_last_result: { big: model } }),
  );
  expect(program.meter.usage).toMatchObject({ tokens: 155, dollars: 0.125 });
});

test('counts each request once as it streams, priced like its forerunner if the model is new', () => {
  const program = converse(claude);
  const usage = { input_tokens: 1_000_000, output_tokens: 1 };
  for (const id of ['a', 'b']) {
    const message = { id, model: 'claude-haiku-4-5-9', usage };
    const kinds = program.print(
      { type: 'stream_event', event: { type: 'message_start', message } },
      { type: 'stream_event', event: { type: 'message_delta', usage: { output_tokens: 200_000 } } },
      { type: 'assistant', message },
    );
    expect(kinds).toEqual(['fragment', 'fragment', undefined]);
  }
  expect(program.meter.usage).toEqual({
    inputTokens: 2e6,
    outputTokens: 4e5,
    tokens: 2.4e6,
    dollars: 4,
    estimated: true,
  });
});

test('shows a denial once, in the place of its result', () => {
  const program = converse(claude);
  program.print(
    assistant([
      { type: 'tool_use', id: 't', name: 'Write', input: { content: 'x', file_path: '.claude/a' } },
    ]),
    {
      type: 'system',
      subtype: 'permission_denied',
      tool_name: 'Write',
      tool_use_id: 't',
      message: 'Sensitive',
    },
    {
      type: 'user',
      message: { content: [{ type: 'tool_result', tool_use_id: 't', content: 'Sensitive', is_error: true }] },
    },
  );
  expect(program.events).toEqual([
    { type: 'tool_call', id: 't', name: 'Write', text: '.claude/a\ncontent: x' },
    { type: 'denial', id: 't', name: 'Write', text: 'Sensitive' },
  ]);
});

test('stays open for a note that came too late for the turn, which is delivered only by its echo', () => {
  const program = converse(claude);
  const delivered = program.tell('Use a zebra');
  program.print(result());
  expect([delivered(), program.closed]).toEqual([false, false]);
  program.print(program.sent[1], result());
  expect([delivered(), program.closed]).toEqual([true, true]);
});

test('a turn that ended well stands if the program exits before it takes up a late note, but not after', async () => {
  const [before, after] = [converse(claude), converse(claude)];
  for (const program of [before, after]) {
    program.tell('Use a zebra');
    program.print(result({ result: 'A horse' }));
  }
  after.print(after.sent[1]);
  expect(await before.end(0)).toEqual({ text: 'A horse' });
  expect((await after.end(1)).failure?.message).toBe('claude exited with status 1');
});

test('asks for a fresh start only if the conversation could not be loaded', async () => {
  const failed = result({
    subtype: 'error_during_execution',
    is_error: true,
    errors: ['No conversation found'],
  });
  const [lost, loaded] = [converse(claude, resumed()), converse(claude, resumed())];
  lost.print(failed);
  loaded.print({ type: 'system', subtype: 'init', session_id: 'old' }, failed);
  expect([(await lost.end(1)).cannotResume, (await loaded.end(1)).cannotResume]).toEqual([true, undefined]);
});

test.each([
  [{ error: 'authentication_failed' }, {}],
  [{ error: 'billing_error' }, {}],
  [{ error: 'rate_limit' }, {}],
  [{}, { api_error_status: 529 }],
  [{}, { api_error: 'connection_failed' }],
])('%j %j pauses the role, whatever the words and although the subtype is success', async (error, fields) => {
  const { failure } = await read(
    1,
    assistant([], error),
    result({ is_error: true, result: 'Sorry', ...fields }),
  );
  expect(failure).toEqual({
    class: 'environment_blocker',
    message: 'claude: Sorry',
    pause: {},
    outage: true,
  });
});

test('a limit pauses until its reset, and a mere warning gives no time', async () => {
  const pauseAfter = async (status: string) =>
    (
      await read(
        1,
        { type: 'rate_limit_event', rate_limit_info: { status, resetsAt: 1_800_000_000 } },
        assistant([], { error: 'rate_limit' }),
        result({ is_error: true, result: "You've hit your 5-hour limit" }),
      )
    ).failure?.pause;
  expect(await pauseAfter('rejected')).toEqual({ until: 1_800_000_000_000 });
  expect(await pauseAfter('allowed_warning')).toEqual({});
});

test('running out of turns fails the attempt and is still billed', async () => {
  expect(await read(1, result({ subtype: 'error_max_turns', modelUsage: { big: model } }))).toMatchObject({
    failure: { class: 'agent_blocker', message: 'claude: error_max_turns' },
    usage: { tokens: 155 },
  });
});

test('exit 0 without a result is a failure', async () => {
  expect((await read(0, { type: 'system' })).failure?.message).toBe(
    'claude printed no reply that Rouse can read',
  );
});
