import { expect, test } from 'vitest';
import { codex } from '../../services/worker/runners/codex.ts';
import { specFor, printed } from './spec.ts';

const read = (status: number, ...events: object[]) => codex.read(printed(status, ...events), specFor());
const said = (text: string) => ({ type: 'item.completed', item: { type: 'agent_message', text } });
const failure = (message: string) => read(1, { type: 'turn.failed', error: { message } }).failure;

test('reads the last message and the tokens, gives no price, and ignores errors that were overcome', () => {
  const { text, usage, failure } = read(
    0,
    { type: 'error', message: 'Reconnecting... 1/5 (last status: 429 Too Many Requests)' },
    said('Looking'),
    said('Done'),
    { type: 'turn.completed', usage: { input_tokens: 280, cached_input_tokens: 80, output_tokens: 20 } },
  );
  expect({ text, failure }).toEqual({ text: 'Done' });
  expect(usage).toStrictEqual({ inputTokens: 200, outputTokens: 20, tokens: 300 });
});

test.each([
  'unexpected status 401 Unauthorized: no such key',
  'Missing environment variable: `MY_KEY`.',
  'exceeded retry limit, last status: 429 Too Many Requests',
  'Quota exceeded. Check your plan and billing details.',
])('pauses on: %s', (message) => {
  expect(failure(message)).toEqual({ class: 'environment_blocker', message: `codex: ${message}`, pause: {} });
});

test('a usage limit pauses until the minute that it names is over', () => {
  expect(
    failure('You’ve hit your usage limit. Try later, or try again at Jan 2nd, 2099 9:36 PM.')?.pause,
  ).toEqual({
    until: new Date(2099, 0, 2, 21, 37).getTime(),
  });
});

test('any other error fails the attempt, as does a turn that never ends', () => {
  expect(failure('The input is too long')).toEqual({
    class: 'agent_blocker',
    message: 'codex: The input is too long',
  });
  expect(read(0, said('Looking')).failure?.class).toBe('agent_blocker');
});

test("opens .git only in a checkout, and puts the entry's arguments last", () => {
  const spec = specFor({ repo: '.', args: ['--model', 'm2'] });
  expect(codex.launch(spec).command.slice(-4)).toEqual([
    '--add-dir',
    `${spec.workspace}/.git`,
    '--model',
    'm2',
  ]);
  expect(codex.launch(specFor()).command).not.toContain('--add-dir');
});
