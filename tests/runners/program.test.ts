import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { commandEnvironment } from '../../services/worker/process/environment.ts';
import { Masker } from '../../services/worker/process/mask.ts';
import { startProgram, type CommandOptions } from '../../services/worker/process/program.ts';
import { sleep } from '../../shared/support/time.ts';
import { tempDir } from './spec.ts';

const sh = (script: string, options: Partial<CommandOptions> = {}) =>
  startProgram({
    command: ['sh', '-ec', script],
    cwd: tempDir(),
    env: commandEnvironment({ env: [] }),
    timeoutSeconds: 20,
    signal: new AbortController().signal,
    masker: new Masker({}),
    ...options,
  }).then(({ ended }) => ended);

test('a program can open its own streams by name, as in a shell', async () => {
  expect(await sh('echo x >/dev/stderr; echo y | tee /dev/stdout; cat /dev/stdin')).toEqual({
    status: 0,
    stdout: 'y\ny\n',
    stderr: 'x\n',
    timedOut: false,
  });
});

test('all output arrives, however soon the program exits', async () => {
  let length = 0;
  await sh('head -c 3000000 /dev/zero', { onOutput: (text) => (length += text.length) });
  expect(length).toBe(3_000_000);
});

test('no descriptor stays open, whether or not the program starts', async () => {
  await sh('true');
  const open = () => readdirSync('/dev/fd').length;
  const before = open();
  await sh('true');
  await expect(sh('true', { signal: AbortSignal.abort('stopped') })).rejects.toBe('stopped');
  await expect(sh('true', { cwd: '/nonexistent' })).rejects.toThrow('ENOENT');
  await expect.poll(open).toBe(before);
});

test('a program waits for a slow listener, and loses nothing by it', async () => {
  let [length, atRelease] = [0, 0];
  const release = sleep(200).then(() => (atRelease = length));
  await sh('head -c 3000000 /dev/zero', { onOutput: (text) => ((length += text.length), release) });
  expect(atRelease).toBeLessThan(200_000);
  expect(length).toBe(3_000_000);
});

test('a protocol is read in whole lines, and not masked', async () => {
  const lines: string[] = [];
  const masker = new Masker({ API_KEY: 'hunter2' });
  const exit = await sh(`printf 'a\\r\\nhun'; sleep 0.05; printf 'ter2\\nlast'`, {
    masker,
    onLine: (line) => lines.push(line),
  });
  expect(lines).toEqual(['a', 'hunter2', 'last']);
  expect(exit.stdout).not.toContain('hunter2');
});
