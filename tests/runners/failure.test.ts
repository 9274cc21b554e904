import { expect, test } from 'vitest';
import { Masker } from '../../services/worker/process/mask.ts';
import { quotable, reported } from '../../services/worker/runners/failure.ts';
import { runnerOf } from '../../services/worker/runners/index.ts';
import { resetTime } from '../../services/worker/runners/reset-time.ts';
import { converse, specFor } from './spec.ts';

const noon = new Date(2030, 5, 1, 12).getTime();

test.each([
  ['Retry-After: 7200 seconds', 7_200_000],
  ['Retry after about 1 minute, or switch', 60_000],
  ['Please try again in 1.5s.', 1500],
  ['or try again at 3:58 PM.', 239 * 60_000],
  ['or try again at Jun 2nd, 2030 12:00 PM.', 1441 * 60_000],
])('reads the reset time in: %s', (message, delay) => {
  expect(resetTime(message, noon)).toBe(noon + delay);
});

test.each([
  'Try again later',
  'try again in 20ms',
  'try again at 3:58 AM',
  'try again at Xyz 40th, 2030 1:00 AM',
])('finds no time to wait for in: %s', (message) => expect(resetTime(message, noon)).toBeUndefined());

test.each([
  ['openclaw', 'openclaw: Node 20.20.2: node:sqlite is unavailable; use 24.16+'],
  ['claude', "error: unknown option '--modle'"],
  ['codex', 'WARNING: something\nError loading config.toml:'],
] as const)('%s pauses if it cannot start, but not if it crashes', async (name, stderr) => {
  const read = async (stderr: string) =>
    (await converse(runnerOf({ runner: name }), specFor({ runner: name })).end(1, { stderr })).failure;
  expect(await read(stderr)).toMatchObject({ message: `${name} exited with status 1: ${stderr}`, pause: {} });
  expect((await read('rate limit retried\nout of memory'))?.pause).toBeUndefined();
});

test.each([
  'API Error: 500 Internal trouble',
  'API Error: Connection to the API was lost (ECONNRESET).',
  'Credit balance is too low',
  'unexpected status 503 Service Unavailable',
  'stream disconnected before completion: Transport error',
  'Selected model is at capacity. Try a different model, or wait and retry.',
  'The AI service is temporarily overloaded. Please try again in a moment.',
  'LLM request failed: provider returned an internal error.',
  'LLM request failed: provider returned an invalid streaming response. Please try again.',
  'API provider returned a billing error',
  'Missing environment variable: `MY_KEY`.',
  'Gateway not reachable at ws://127.0.0.1:18789 (ECONNREFUSED).',
  'Unknown agent id "b4-dev".',
])('knows an outage in: %s', (message) => {
  expect(reported('agent', message)).toMatchObject({ class: 'environment_blocker', pause: {}, outage: true });
});

test.each(['Prompt is too long', 'API Error: 400 The request is malformed', 'It wrote 503 lines'])(
  'charges the attempt for: %s',
  (message) =>
    expect(reported('agent', message)).toEqual({ class: 'agent_blocker', message: `agent: ${message}` }),
);

test('a long error keeps its start and its end, and no part of a secret that a cut falls on', () => {
  const masker = new Masker({ API_KEY: 'Z'.repeat(40) });
  const message = `${'a'.repeat(70)} ${'Z'.repeat(40)} ${'b'.repeat(5000)} ${'Z'.repeat(40)} ${'c'.repeat(1980)}`;
  const shown = quotable(reported('agent', message), masker);
  expect(shown).toMatch(/^agent: a{70} [^Z]*…[^Z]* c{1980}$/);
  expect(shown.length).toBe(2100);
});
