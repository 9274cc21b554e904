import { expect, test } from 'vitest';
import { runnerOf } from '../../services/worker/runners/index.ts';
import { resetTime } from '../../services/worker/runners/reset-time.ts';
import { specFor } from './spec.ts';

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
] as const)('%s pauses if it cannot start, but not if it crashes', (name, stderr) => {
  const read = (stderr: string) =>
    runnerOf({ runner: name }).read({ status: 1, stdout: '', stderr }, specFor()).failure;
  expect(read(stderr)).toMatchObject({ message: `${name} exited with status 1: ${stderr}`, pause: {} });
  expect(read('rate limit retried\nout of memory')?.pause).toBeUndefined();
});
