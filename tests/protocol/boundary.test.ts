import { execFileSync } from 'node:child_process';
import { expect, test, vi } from 'vitest';
import { REQUESTS, type Calls } from '../../services/ledger/transports/redis-messages.ts';
import { createClient, SERVICE_CALLER } from '../../shared/protocol/client.ts';
import { LeaseKeeper } from '../../shared/protocol/lease-keeper.ts';
import { createLog } from '../../shared/support/log.ts';
import { loggingAgents, statusOf } from '../fleet/agents.ts';
import { createProject, script } from '../support/project.ts';
import { until } from '../support/wait.ts';
import { openService } from './service.ts';

const WORKER = { id: 'worker', role: 'dev', slots: 1, leaseMs: 20_000 };

test('each operation is only for the callers that the catalog names', async () => {
  const { transports, person, worker, beadId, runId } = await openService();
  // An agent cannot pass itself off as a service: its worker says who is calling.
  const agent = createClient(transports.socket, SERVICE_CALLER);
  for (const call of [
    () => agent.finishRun({ runId, ending: { kind: 'passed', closeReason: 'Done' } }),
    () => agent.resume({}),
    () => person.heartbeat({ worker: WORKER, runIds: [] }),
    () => worker.retry({ id: beadId }),
  ])
    await expect(call()).rejects.toMatchObject({ code: 'refused' });
});

test('either side of a version mismatch gives the same advice, and nothing is done', async () => {
  const { transports, connection, server, person } = await openService();
  const caller = { actor: 'ann', request: 'old' };
  const advice = {
    code: 'invalid',
    message: expect.stringContaining('Run the same release of Rouse on every host'),
  };
  for (const transport of Object.values(transports))
    await expect(transport({ op: 'add', input: { title: 'Old' }, caller } as never)).rejects.toMatchObject(
      advice,
    );
  expect(await person.list({})).toHaveLength(1);

  // A ledger service of release 0.1.0 states no version, checks none, and carries out whatever `op` names.
  await server.stop();
  const received: object[] = [];
  await connection.subscribe<Calls>(REQUESTS, ({ from, calls }) => {
    received.push(...calls.map(([, request]) => request));
    void connection.publish(
      from,
      calls.map(([id]) => [id, { result: [] }]),
    );
  });
  await expect(createClient(transports.redis, caller).list({})).rejects.toMatchObject(advice);
  expect(received[0]).not.toHaveProperty('op');
});

test('a bug is logged and answered as internal, and a worker does not try again, as it does when the disk is full', async () => {
  const { transports, store, logged } = await openService();
  const leases = new LeaseKeeper(transports.redis, WORKER, createLog('silent'));
  const list = vi
    .spyOn(store.runs, 'list')
    .mockImplementationOnce(() => store.db.all('SELECT doc FROM mistyped'));
  await expect(leases.client.listRuns({})).rejects.toMatchObject({ code: 'internal' });
  expect([list.mock.calls.length, logged]).toEqual([1, [expect.stringContaining('no such table: mistyped')]]);

  list.mockImplementationOnce(() => {
    store.db.exec('PRAGMA max_page_count = 1');
    store.evidence.keep('More than the disk holds', Buffer.alloc(1e6));
    return [];
  });
  expect(await leases.client.listRuns({})).toHaveLength(1);
  await leases.end(0);
});

test('a request that is sent twice takes effect once, and gets the first answer', async () => {
  const { transports, person, worker, runId } = await openService();
  const twice = async <T>(request: string, call: (client: typeof person) => Promise<T>) => {
    const client = createClient(transports.redis, { actor: 'ann', request });
    const first = await call(client);
    expect(await call(client)).toEqual(first);
  };
  await person.pause({});
  await twice('resume', (client) => client.resume({}));
  await twice('session', (client) =>
    client.createSession({
      projectId: 'prj_a',
      goal: 'Try',
      prompt: '',
      skills: { commitId: null, version: null },
    }),
  );
  expect(await worker.waitingSessions({})).toHaveLength(1);

  await worker.finishRun({ runId, ending: { kind: 'lost' } });
  const uploads = [{ name: 'files/draft', base64: btoa('So far') }];
  for (let tries = 0; tries < 2; tries++) await worker.salvageRun({ runId, uploads });
  expect((await person.evidenceOf({ id: runId })).map(({ kind }) => kind)).toEqual(['run', 'salvage']);
});

test('the event log reports each change once, in order, until it is pruned', async () => {
  const { store, person, worker, beadId, runId } = await openService();
  const types = async (after = 0) => (await person.events({ after, limit: 100 })).map(({ type }) => type);
  const finish = (id: string) => worker.finishRun({ runId: id, ending: { kind: 'interrupted' } });
  await person.comment({ id: beadId, kind: 'QUESTION', text: 'Which port?' });
  await Promise.all([finish(runId), finish(runId)]);
  for (const step of ['cancel', 'retry'] as const) await person[step]({ id: beadId });
  for (const step of ['pause', 'pause', 'resume'] as const) await person[step]({});
  expect(await types()).toEqual(['run-ended', 'question', 'parked', 'retried', 'paused', 'resumed']);
  expect(() => store.db.exec(`UPDATE events SET doc = '{}'`)).toThrow('never changes');

  // A change that fails takes its event with it.
  await worker.startRun({ runId: 'run_next', beadId, role: 'dev', worker: 'worker' });
  vi.spyOn(store.evidence.head, 'set').mockImplementationOnce(() => expect.unreachable('The disk is full'));
  await expect(finish('run_next')).rejects.toThrow();
  expect(await types(6)).toEqual([]);

  store.eventLog.trim(2);
  expect(await types()).toEqual(['paused', 'resumed']);
  await person.prune({ before: Date.now() + 1 });
  await person.pause({});
  expect(await person.events({ after: 0, limit: 100 })).toMatchObject([
    { seq: 7, type: 'paused', role: 'dev' },
  ]);
});

test.each([
  ['hangs until its timeout', 'sleep 600'],
  ['crashes', 'exit 3'],
])(
  'an agent that asks to close and then %s has failed, and its half-made work does not land',
  async (_, end) => {
    const project = createProject();
    const git = (...args: string[]) =>
      execFileSync('git', ['-c', 'user.name=user', '-c', 'user.email=user@example.invalid', ...args], {
        cwd: project.dir,
        encoding: 'utf8',
      });
    git('init', '-q', '-b', 'main');
    git('commit', '-q', '--allow-empty', '-m', 'Start');
    const fields = { repo: '..', merge: 'rouse/integration', timeoutSeconds: 4, maxAttempts: 1 };
    project.setMap({ dev: script(`bd close "$ROUSE_BEAD_ID"; echo half > half.txt; ${end}`, fields) });
    const [id] = await project.seed([{ labels: ['dev'] }]);
    await project.run(['drain']);
    expect(await project.json(['runs'])).toMatchObject([{ outcome: 'failed', closeReason: 'Done' }]);
    expect([await statusOf(project, id!), git('ls-tree', 'rouse/integration')]).toEqual(['blocked', '']);
  },
);

test("a worker with an older map follows the ledger service's policy, and finds scripts beside its own map", async () => {
  const project = createProject();
  const agents = loggingAgents(project);
  const older = { dev: { agentId: 'dev', actor: 'dev-agent', ...agents.entry() } };
  const olderMap = project.write('other-host/agent-map.json', JSON.stringify(older));
  project.write('other-host/work.sh', '#!/bin/sh\necho On the other host | tee work\n', 0o755);
  project.setMap({
    dev: agents.entry({ command: ['./work.sh'], verify: ['sh', '-c', 'test ! -e work'], maxAttempts: 1 }),
  });
  const [id] = await project.seed([{ labels: ['dev'] }]);
  await Promise.all(
    [['ledger'], ['watcher'], ['worker', '--role', 'dev', '--map', olderMap]].map((args) =>
      project.serve(args),
    ),
  );
  await until(async () => (await project.ok(['runs', '--outcome', 'failed'])) !== '', 'the check to fail');
  expect(await project.ok(['logs', id!])).toContain('On the other host');
  expect(await statusOf(project, id!)).not.toBe('closed');
});

test('a short command loads neither the catalog nor Redis', async () => {
  const project = createProject();
  const spy = project.write(
    'spy.cjs',
    `process.on('exit', () => console.error(Object.keys(require.cache).join('\\n')))`,
  );
  for (const args of [['add', 'Work'], ['ready'], ['runs']]) {
    const { status, stderr } = await project.run(args, { env: { NODE_OPTIONS: `--require ${spy}` } });
    expect([status, stderr]).toEqual([0, expect.stringContaining('rouse.cjs')]);
    expect(stderr).not.toMatch(/node_modules\/(zod|ioredis|bullmq|pino)\//);
  }
});
