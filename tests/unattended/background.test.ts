import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { holdFleetLock, runningFleet } from '../../cli/launch/fleet-lock.ts';
import type { Lifetime } from '../../cli/launch/lifetime.ts';
import { FileLock } from '../../shared/support/file-lock.ts';
import { ServiceStack } from '../../shared/support/loop.ts';
import { shellWord } from '../../shared/support/text.ts';
import { gate, loggingAgents, statusOf } from '../fleet/agents.ts';
import { processesUnder } from '../support/processes.ts';
import { createProject, ROOT } from '../support/project.ts';
import { until } from '../support/wait.ts';

const ROUSE = [process.execPath, join(ROOT, 'dist/rouse.cjs')].map(shellWord).join(' ');

/** A project with one bead, whose agent waits until it is let go. */
async function withWork() {
  const project = createProject();
  onTestFinished(async () => void (await project.run(['stop', '--now'])));
  const [agents, { wait, open }] = [loggingAgents(project), gate(project)];
  project.setMap({ dev: agents.entry({}, wait) });
  const id = await project.ok(['add', 'Work', '-l', 'dev']);

  /** Types a line into an interactive shell on a real terminal. */
  const inTerminal = (line: string) => {
    const child = spawn('script', ['-qc', 'exec bash --norc -i', '/dev/null'], {
      cwd: project.dir,
      env: project.env,
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    const terminal = {
      screen: '',
      /** Returns once the shell has passed the hangup on, and gone. */
      async close() {
        const shell = Number(readFileSync(join(project.dir, 'shell.pid'), 'utf8'));
        child.kill('SIGKILL');
        await until(() => !processesUnder(project.base).includes(shell), 'the shell to end');
      },
    };
    child.stdout.on('data', (text) => (terminal.screen += text));
    child.stdin.write(`echo $$ > shell.pid; ${line}\n`);
    return terminal;
  };
  return {
    project,
    id,
    open,
    inTerminal,
    started: () => until(() => agents.ids().length > 0, 'the agent to start'),
    allGone: () => until(() => processesUnder(project.base).length === 0, 'every process to end'),
    outcomes: async () => (await project.json(['runs'])).map(({ outcome }: { outcome: string }) => outcome),
  };
}

test('a detached fleet outlives its terminal, and stop lets its agent finish and leaves nothing', async () => {
  const { project, open, inTerminal, started, allGone, outcomes } = await withWork();
  const terminal = inTerminal(`${ROUSE} up --detach`);
  await until(() => terminal.screen.includes('Running in the background'), 'the command to return');
  expect(terminal.screen.match(/Dashboard: .*/g)).toEqual([expect.stringContaining('/#login=')]);
  await started();
  await terminal.close();
  expect(await project.ok(['open'])).toContain('/#login=');
  expect(await project.run(['up', '--detach'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('already running'),
  });

  const stopping = project.run(['stop']);
  const log = () => readFileSync(join(project.stateDir, 'rouse.log'), 'utf8');
  await until(() => log().includes('Stopping'), 'the fleet to hear');
  open();
  expect(await stopping).toMatchObject({ status: 0, stdout: 'Stopped.\n' });
  expect(await outcomes()).toEqual(['done']);
  await allGone();
  expect(log()).not.toContain('#login');
});

test('a fleet under nohup outlives its terminal, and stop --now spends no attempt', async () => {
  const { project, id, inTerminal, started, allGone, outcomes } = await withWork();
  const terminal = inTerminal(`nohup ${ROUSE} up &`);
  await started();
  await terminal.close();
  expect(await project.ok(['open'])).toContain('/#login=');
  expect(readFileSync(join(project.dir, 'nohup.out'), 'utf8')).not.toContain('Stopping');
  expect(await project.json(['stop', '--now'])).toMatchObject({ stopped: true });
  expect([await outcomes(), await statusOf(project, id)]).toEqual([['interrupted'], 'open']);
  await allGone();
});

test('a fleet in the foreground stops in good order when its terminal closes', async () => {
  const { open, inTerminal, started, allGone, outcomes } = await withWork();
  const terminal = inTerminal(`${ROUSE} up`);
  await started();
  await terminal.close();
  open();
  await allGone();
  expect(await outcomes()).toEqual(['done']);
});

test("stop leaves alone a program that has a dead fleet's pid, and its request stops no later fleet", async () => {
  const { project, open } = await withWork();
  open();
  const bystander = spawn('sleep', ['120']);
  onTestFinished(() => void bystander.kill());
  project.write('.rouse/fleet.lock', JSON.stringify({ id: 'fleet_dead', pid: bystander.pid, stopMs: 1000 }));
  project.write('.rouse/fleet.stop', JSON.stringify({ id: 'fleet_dead', now: true }));
  expect(await project.json(['stop', '--now'])).toEqual({ stopped: false });
  expect(await project.json(['drain'])).toMatchObject({ ok: true, runs: { done: 1 } });
  bystander.kill('SIGUSR2');
  expect(await once(bystander, 'exit')).toEqual([null, 'SIGUSR2']);
});

test('a command that looks for a fleet is not taken for one', async () => {
  const { dir } = createProject();
  const lifetime = { stack: new ServiceStack() } as Lifetime;
  onTestFinished(() => lifetime.stack.stop());
  const look = new FileLock(join(dir, 'fleet.lock'));
  look.tryShare();
  expect(runningFleet(dir)).toBeUndefined();
  const starting = holdFleetLock(lifetime, dir, 0);
  look.close();
  await starting;
  expect(runningFleet(dir)).toMatchObject({ pid: process.pid });
  await expect(holdFleetLock(lifetime, dir, 0)).rejects.toThrow('already running');
});

test('up --detach says why a fleet did not start', async () => {
  const project = createProject();
  expect((await project.run(['up', '-d'])).stderr).toContain('There is no agent map');
  expect(existsSync(project.stateDir)).toBe(false);
  project.setMap({ dev: { runner: 'sim' } });
  expect(await project.run(['up', '-d'], { env: { PATH: project.dir } })).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/Rouse needs Redis[^]*did not start/),
  });
});
