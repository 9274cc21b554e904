import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { call, INLINE_INPUT_BYTES, NOT_FOUND, type Call } from '../../shared/support/spare-shells.ts';

async function run(command: string[], more: Partial<Call> = {}) {
  const { stdout, ended } = call({ command, cwd: '/', env: { PATH: process.env.PATH }, ...more });
  return { stdout: await buffer(stdout), ...(await ended) };
}

test('arguments, variables and input stay as they are, whatever they hold', async () => {
  const word = fc.oneof(
    fc.string({ unit: 'grapheme' }).filter((text) => !text.includes('\0')),
    fc.string({ unit: fc.constantFrom(...'\'"`$()\\\n%;#*~ a') }),
  );
  const property = fc.asyncProperty(word, word, fc.uint8Array(), async (argument, value, bytes) => {
    const { stdout } = await run(['sh', '-c', 'printf %s "$0$VALUE"; cat', argument], {
      env: { PATH: process.env.PATH, VALUE: value },
      input: Buffer.from(bytes),
    });
    expect(stdout).toEqual(Buffer.concat([Buffer.from(argument + value), bytes]));
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
  expect(() => call({ command: ['echo', 'a\0b'], cwd: '/', env: {} })).toThrow('NUL');
});

test('large and streamed input and output arrive whole', async () => {
  for (const size of [INLINE_INPUT_BYTES, INLINE_INPUT_BYTES + 1, 5_000_000]) {
    const bytes = randomBytes(size);
    for (const input of [bytes, Readable.from([bytes])])
      expect((await run(['cat'], { input })).stdout.equals(bytes)).toBe(true);
  }
});

test('a call sees nothing of the one before it, nor of this process', async () => {
  await run(['head', '-c', '1'], {
    cwd: '/tmp',
    env: { PATH: process.env.PATH, LEFT: 'over' },
    input: 'unread',
  });
  expect(String((await run(['sh', '-c', 'cat; echo "$LEFT$HOME$PWD"'])).stdout)).toBe('/\n');
});

test('a failure gives its status and stderr', async () => {
  expect(await run(['sh', '-c', 'echo why >&2; exit 3'])).toMatchObject({ status: 3, stderr: 'why' });
  expect((await run(['sh', '-c', 'kill -KILL $$'])).status).toBe(137);
  expect((await run(['no-such-program'])).status).toBe(NOT_FOUND);
  expect((await run(['true'], { cwd: '/no/such/folder' })).status).toBe(NOT_FOUND);
});

test('stopping ends a program whose output nobody reads, and never a later one', async () => {
  const options = { cwd: '/', env: { PATH: process.env.PATH } };
  const endless = call({ ...options, command: ['yes'] });
  await new Promise((resolve) => endless.stdout.once('readable', resolve));
  endless.stop();
  expect((await endless.ended).status).toBeUndefined();

  const first = call({ ...options, command: ['true'] });
  await first.ended;
  const second = run(['cat'], { input: 'alive' });
  first.stop();
  expect(String((await second).stdout)).toBe('alive');
});

test('stopping ends a program whose reader has given up halfway', async () => {
  const { stdout, ended, stop } = call({ command: ['yes'], cwd: '/', env: { PATH: process.env.PATH } });
  await stdout[Symbol.asyncIterator]().next();
  await expect.poll(() => stdout.writableNeedDrain).toBe(true);
  stop();
  expect((await ended).status).toBeUndefined();
});

test('input that breaks off fails the call, and does not pass for the whole', async () => {
  const input = Readable.from(
    (function* () {
      yield 'half';
      throw new Error('The disk failed.');
    })(),
  );
  const { stdout, ended } = call({ command: ['wc', '-c'], cwd: '/', env: { PATH: process.env.PATH }, input });
  await expect(ended).rejects.toThrow('The disk failed.');
  expect(String(await buffer(stdout))).toBe('');
});

test('with no descriptor left, a call fails and the process lives on', () => {
  const program = `
    import { closeSync, openSync } from 'node:fs';
    import { call } from './shared/support/spare-shells.ts';
    const open = [];
    let said;
    try { for (;;) open.push(openSync('/dev/null')); } catch {}
    try { call({ command: ['true'], cwd: '/', env: {} }); } catch (error) { said = error.message; }
    open.forEach((each) => closeSync(each));
    setImmediate(() => console.log(said));`;
  const line = 'ulimit -n 200; exec "$0" --import tsx --input-type=module -e "$1"';
  expect(execFileSync('sh', ['-c', line, process.execPath, program], { encoding: 'utf8' })).toContain(
    'too many files are open',
  );
});
