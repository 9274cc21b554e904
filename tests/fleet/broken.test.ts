import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import getPort from 'get-port';
import { describe, expect, onTestFinished, test } from 'vitest';
import { wrapBd, type BdFault } from '../support/bd-wrapper.ts';
import { hasBd } from '../support/bd.ts';
import { createProject, script, type Project, type RunOptions } from '../support/project.ts';
import { until } from '../support/wait.ts';
import { gate, loggingAgents, statusOf } from './agents.ts';

const SIM = { dev: { runner: 'sim' } };

describe('a start that cannot work gives one message and changes nothing', () => {
  async function refused(project: Project, message: RegExp, options?: RunOptions) {
    const files = () => readdirSync(project.base, { recursive: true }).sort();
    const before = files();
    const { status, stdout, stderr } = await project.run(['up'], options);
    expect([status, stdout]).toEqual([1, '']);
    expect(stderr.trim().split('\n')).toEqual([expect.stringMatching(message)]);
    expect(files()).toEqual(before);
  }

  test('a bad map', () =>
    refused(createProject('embedded', { dev: { concurrency: 'two' } }), /agent-map\.json.*dev\.concurrency/));

  test('a Redis that is not there, without showing its password', async () => {
    const port = await getPort();
    const env = { REDIS_URL: `redis://:hunter2@127.0.0.1:${port}` };
    await refused(
      createProject('embedded', SIM),
      new RegExp(`^(?!.*hunter2).*Cannot reach Redis at redis://127.0.0.1:${port}`),
      { env },
    );
  });

  test('a port that is taken', async () => {
    const server = createServer().listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const port = String((server.address() as AddressInfo).port);
    await refused(createProject('embedded', SIM), new RegExp(port), { env: { ROUSE_PORT: port } });
  });

  test('BEADS_DIR without bd', async () => {
    const project = createProject('embedded', SIM);
    project.write('.beads/metadata.json', '{}');
    const env = { BEADS_DIR: `${project.dir}/.beads`, PATH: project.base, ...project.fleetEnv };
    await refused(project, /BEADS_DIR.*needs bd/, { env });
  });
});

test('a bd that is too old to be safe is refused', async () => {
  const project = createProject('embedded', SIM);
  project.write('.beads/metadata.json', '{}');
  project.write('bin/bd', '#!/bin/sh\necho "bd version 0.58.0"\n', 0o755);
  const result = await project.run(['drain'], { env: { PATH: `${project.dir}/bin:${process.env.PATH}` } });
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining('bd 0.58.0 is too old') });
});

describe.skipIf(!hasBd)('a broken bd is an error, never a ledger without work', () => {
  test.each<[BdFault, RegExp]>([
    [{ kind: 'fail', text: 'database is on fire' }, /database is on fire/],
    [{ kind: 'hang' }, /did not answer within 1 s/],
    [{ kind: 'text', text: 'No open issues' }, /No open issues/],
  ])('%j', async (fault, message) => {
    const project = createProject('bd', SIM);
    const [id] = await project.seed([{ labels: ['dev'] }]);
    const wrapper = wrapBd(project.ledger!);
    Object.assign(project.env, wrapper.env);
    wrapper.setFault({ ...fault, only: ['list', 'export', 'status', 'update', 'close'] });
    const env = { ROUSE_BD_TIMEOUT_SECONDS: fault.kind === 'hang' ? '0.1' : '60' };

    const drain = await project.run(['drain'], { env });
    expect(drain).toMatchObject({ status: 1, stderr: expect.stringMatching(message) });
    expect(drain.stdout).not.toContain('Drained');

    const port = await getPort();
    project.start(['up', '--port', String(port)], { env });
    const notReady = await until(async () => {
      const response = await fetch(`http://127.0.0.1:${port}/readyz`);
      return /bd/.test(await response.text()) && response;
    }, 'health to say why');
    expect(notReady.status).toBe(503);
    expect((await project.beads()).get(id!).status).toBe('open');
  });
});

test.skipIf(!hasBd)('a drain ends, and says why, when an answer can never be passed on', async () => {
  const project = createProject('bd', {
    dev: script('rouse ask "$ROUSE_BEAD_ID" "Which?"', { answeredBy: 'lead' }),
    lead: { runner: 'sim' },
  });
  await project.seed([{ labels: ['dev'] }]);
  await project.ok(['pause', 'lead']);
  await project.run(['drain']);
  await project.ok(['resume', 'lead']);
  const { env, setFault } = wrapBd(project.ledger!);
  setFault({ kind: 'fail', text: 'no more comments', only: ['comments add'] });
  expect(await project.run(['drain'], { env })).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^rouse: .*no more comments/m),
  });
});

test.skipIf(!hasBd)('a drain lets its agent finish before it gives up on a bd that fails', async () => {
  const project = createProject('bd');
  const [agents, { wait, open }] = [loggingAgents(project), gate(project)];
  // The comment shows the fleet that bd fails, and the work then outlasts a lease.
  project.setMap({ dev: agents.entry({}, `${wait}; bd comments add "$ROUSE_BEAD_ID" Hello & sleep 9`) });
  const [id] = await project.seed([{ labels: ['dev'] }]);
  const { env, setFault } = wrapBd(project.ledger!);
  const drain = project.start(['drain'], { env: { ...env, ROUSE_LEASE_SECONDS: '6' } });
  await until(() => agents.ids().length === 1, 'the agent to start', 60_000);
  setFault({ kind: 'fail', text: 'database is on fire' });
  open();
  expect(await drain.ended).toMatchObject({ status: 1, stderr: expect.stringMatching(/^rouse: .*on fire/m) });

  await project.ok(['drain'], { env: { ROUSE_LEASE_SECONDS: '4' } });
  expect([await statusOf(project, id!), agents.ids()]).toEqual(['closed', [id]]);
});
