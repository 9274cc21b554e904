import { expect, test } from 'vitest';
import { claude } from '../../services/worker/runners/claude.ts';
import { specFor, printed } from './spec.ts';

const read = (status: number, ...events: object[]) => claude.read(printed(status, ...events), specFor());
const result = (fields: object) => ({
  type: 'result',
  subtype: 'success',
  is_error: false,
  modelUsage: {},
  total_cost_usd: 0,
  ...fields,
});
const model = { inputTokens: 100, outputTokens: 10, cacheReadInputTokens: 40, cacheCreationInputTokens: 5 };

test('reads the last words, and the tokens of every model', () => {
  const reply = result({
    result: 'Fixed the rate limit',
    total_cost_usd: 0.25,
    modelUsage: { big: model, small: model },
  });
  expect(read(0, { type: 'system', subtype: 'init' }, reply)).toEqual({
    text: 'Fixed the rate limit',
    usage: { inputTokens: 200, outputTokens: 20, tokens: 310, dollars: 0.25 },
  });
});

test('counts the tokens of a run that is killed before its result, once for each message', () => {
  const usage = { input_tokens: 100, output_tokens: 10, cache_read_input_tokens: 40 };
  const parts = ['a', 'a', 'b'].map((id) => ({ type: 'assistant', message: { id, usage } }));
  expect(read(143, ...parts).usage).toEqual({ inputTokens: 200, outputTokens: 20, tokens: 300 });
});

test.each([
  ['authentication_failed', 'Not logged in · Please run /login'],
  ['billing_error', 'Credit balance is too low'],
  ['rate_limit', 'API Error: Request rejected (429)'],
])('%s pauses the role, although the subtype is success', (error, words) => {
  expect(read(1, { type: 'assistant', error }, result({ is_error: true, result: words }))).toEqual({
    text: '',
    failure: { class: 'environment_blocker', message: `claude: ${words}`, pause: {} },
  });
});

test('a limit pauses until its reset, and a mere warning gives no time', () => {
  const pauseAfter = (status: string) =>
    read(
      1,
      { type: 'rate_limit_event', rate_limit_info: { status, resetsAt: 1_800_000_000 } },
      { type: 'assistant', error: 'rate_limit' },
      result({ is_error: true, result: "You've hit your 5-hour limit" }),
    ).failure?.pause;
  expect(pauseAfter('rejected')).toEqual({ until: 1_800_000_000_000 });
  expect(pauseAfter('allowed_warning')).toEqual({});
});

test('running out of turns fails the attempt and is still billed', () => {
  const { failure, usage } = read(1, result({ subtype: 'error_max_turns', modelUsage: { big: model } }));
  expect(failure).toEqual({ class: 'agent_blocker', message: 'claude: error_max_turns' });
  expect(usage).toStrictEqual({ inputTokens: 100, outputTokens: 10, tokens: 155 });
});

test('exit 0 without a result is a failure', () => {
  expect(read(0, { type: 'system' }).failure?.message).toBe('claude printed no reply that Rouse can read');
});
