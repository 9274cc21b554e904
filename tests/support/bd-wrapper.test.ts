import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { wrapBd } from './bd-wrapper.ts';
import { until } from './wait.ts';

// Records that it ran. Told to `hold`, it stays until the test's directory goes.
const FAKE_BD = `#!/bin/sh
echo "$1" >>ran
while [ "$1" = hold ] && [ -e ran ]; do sleep 0.05; done
echo real
`;

function setUp() {
  const dir = mkdtempSync(join(tmpdir(), "rouse wrapper's-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
  const bin = join(dir, 'bd');
  writeFileSync(bin, FAKE_BD, { mode: 0o755 });
  const wrapper = wrapBd({ dir, bin, env: { PATH: process.env.PATH! } });
  const options = { cwd: dir, env: wrapper.env };
  const ran = () => (existsSync(join(dir, 'ran')) ? readFileSync(join(dir, 'ran'), 'utf8').split('\n') : []);
  const run = (...args: string[]) => spawnSync('bd', args, { ...options, encoding: 'utf8' });
  async function start(command: string) {
    const child = spawn('bd', [command], { ...options, detached: true, stdio: 'ignore' });
    const exited = once(child, 'exit');
    await until(() => ran().includes(command), `bd ${command} to run`);
    return { pid: child.pid!, exited };
  }
  const overlapping = () => wrapper.overlaps().map((pair) => pair.map((call) => call.args[0]));
  return { wrapper, ran, run, start, overlapping };
}

describe('overlap detection', () => {
  it('records calls made in turn, with exact arguments and no overlap', () => {
    const { wrapper, run } = setUp();
    const args = ['create', 'two\nlines', '', `'$(x)' "%s" \\n`];
    expect(run(...args).stdout).toBe('real\n');
    run();
    expect(wrapper.calls()).toMatchObject([
      { args, exitCode: 0 },
      { args: [], exitCode: 0 },
    ]);
    expect(wrapper.overlaps()).toEqual([]);
  });

  it('reports an overlap, even with a call that is killed later', async () => {
    const { run, start, overlapping } = setUp();
    const held = await start('hold');
    run('list');
    process.kill(-held.pid, 'SIGKILL');
    await held.exited;
    expect(overlapping()).toEqual([['hold', 'list']]);
  });

  it('does not count a killed call against the next', async () => {
    const { wrapper, run, start } = setUp();
    const held = await start('hold');
    process.kill(-held.pid, 'SIGKILL');
    await held.exited;
    run('list');
    expect(wrapper.calls().map((call) => call.exitCode)).toEqual([undefined, 0]);
    expect(wrapper.overlaps()).toEqual([]);
  });

  it('counts a bd that outlives its killed wrapper', async () => {
    const { run, start, overlapping } = setUp();
    const held = await start('hold');
    process.kill(held.pid, 'SIGKILL');
    await held.exited;
    run('list');
    expect(overlapping()).toEqual([['hold', 'list']]);
  });

  it('does not count a background server', () => {
    const { wrapper, run } = setUp();
    wrapper.setFault({ kind: 'server', once: true });
    run('list');
    expect(run('list').stdout).toBe('real\n');
    expect(wrapper.servers().map((pid) => process.kill(pid, 0))).toEqual([true]);
    expect(wrapper.overlaps()).toEqual([]);
  });
});

describe('faults', () => {
  it.each([
    ['fail', 'before', 1, ''],
    ['fail', 'after', 1, ''],
    ['text', 'before', 0, 'oops\n'],
    ['text', 'after', 0, 'oops\n'],
  ] as const)('%s %s the real call', (kind, when, status, stdout) => {
    const { wrapper, run, ran } = setUp();
    wrapper.setFault({ kind, when, text: 'oops' });
    expect(run('close')).toMatchObject({ status, stdout });
    expect(ran().includes('close')).toBe(when === 'after');
    wrapper.clearFault();
    expect(run('close')).toMatchObject({ status: 0, stdout: 'real\n' });
  });

  it('strikes only the named subcommand, and only once', () => {
    const { wrapper, run } = setUp();
    wrapper.setFault({ kind: 'fail', only: ['close', 'comments add'], once: true });
    expect(run('--actor', 'close', 'comments', 'beads-1').status).toBe(0);
    expect(run('--json', '--actor', 'dev', 'comments', 'add', 'beads-1').status).toBe(1);
    expect(run('close').status).toBe(0);
  });

  it('delays a call', () => {
    const { wrapper, run } = setUp();
    wrapper.setFault({ kind: 'delay', ms: 200 });
    const start = performance.now();
    expect(run('list').stdout).toBe('real\n');
    expect(performance.now() - start).toBeGreaterThanOrEqual(200);
  });

  it('hangs after the write until disposed of', async () => {
    const { wrapper, run, start, overlapping } = setUp();
    wrapper.setFault({ kind: 'hang', when: 'after', only: ['close'] });
    const hung = await start('close');
    run('list');
    expect(overlapping()).toEqual([['close', 'list']]);
    wrapper.dispose();
    expect(await hung.exited).toEqual([1, null]);
  });
});
