import { readdirSync } from 'node:fs';
import { afterEach, expect, test, vi } from 'vitest';
import { commandEnvironment } from '../../services/worker/process/environment.ts';
import { Masker } from '../../services/worker/process/mask.ts';
import { runCommand, type CommandOptions } from '../../services/worker/process/program.ts';
import { tempDir } from './spec.ts';

afterEach(() => vi.unstubAllEnvs());

const sh = (script: string, options: Partial<CommandOptions> = {}) =>
  runCommand({
    command: ['sh', '-ec', script],
    cwd: tempDir(),
    env: commandEnvironment({ env: [] }),
    timeoutSeconds: 20,
    signal: new AbortController().signal,
    masker: new Masker({}),
    ...options,
  });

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

test("a check gets the entry's env and vars and the proxy, but no model's key", () => {
  const shell = { ANTHROPIC_API_KEY: 'a', DATABASE_URL: 'b', HTTPS_PROXY: 'c', UNNAMED: 'd' };
  for (const [name, value] of Object.entries(shell)) vi.stubEnv(name, value);
  const env = commandEnvironment({ env: ['ANTHROPIC_API_KEY', 'DATABASE_URL'], vars: { CI: '1' } });
  expect(env).toMatchObject({ DATABASE_URL: 'b', HTTPS_PROXY: 'c', CI: '1' });
  expect(env).not.toHaveProperty('ANTHROPIC_API_KEY');
  expect(env).not.toHaveProperty('UNNAMED');
});
