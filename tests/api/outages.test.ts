import autocannon from 'autocannon';
import { describe, expect, onTestFinished, test } from 'vitest';
import { gate, loggingAgents } from '../fleet/agents.ts';
import { wrapBd } from '../support/bd-wrapper.ts';
import { hasBd } from '../support/bd.ts';
import { createProject } from '../support/project.ts';
import { startRedis } from '../support/redis.ts';
import { until } from '../support/wait.ts';
import { clientOf, startUp, type Client } from './client.ts';

const SIM = { dev: { runner: 'sim' } };
const READS = ['status', 'beads', 'graph', 'runs', 'workers', 'questions', 'queues'].map(
  (name) => `/api/${name}`,
);

function untilNotReady(api: Client, cause: RegExp) {
  return until(async () => {
    const { status, body } = await api.send('/readyz');
    return status === 503 && cause.test(body.problems.join());
  }, `/readyz to say ${cause}`);
}

async function expectReadsToAnswer(api: Client) {
  for (const path of [...READS, '/metrics']) {
    const { status, headers } = await api.send(path);
    expect([path, status, Date.parse(headers.get('rouse-synced-at')!)]).toEqual([
      path,
      200,
      expect.toSatisfy(Number.isFinite),
    ]);
  }
}

test('as a service of its own, the API waits for the ledger service and outlasts Redis', async () => {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  const project = createProject('embedded', SIM);
  project.fleetEnv.REDIS_URL = redis.url;
  await project.serve(['api']);
  const api = await clientOf(project);
  await untilNotReady(api, /No ledger service/);
  expect(await api.send('/api/status')).toMatchObject({
    status: 503,
    body: { error: { code: 'unavailable' } },
  });

  const [ledger] = await Promise.all([project.serve(['ledger']), project.serve(['watcher'])]);
  await api.ready();
  await api.add({ title: 'Queued', labels: ['dev'] });
  await until(async () => (await api.get('/api/queues')).items[0].waiting === 1, 'the WAKE');

  await redis.kill();
  await untilNotReady(api, /Redis/);
  await expectReadsToAnswer(api);
  expect(await api.get('/api/queues')).toMatchObject({
    items: [{ role: 'dev', waiting: 1 }, {}],
    seenAt: expect.any(String),
    error: expect.stringContaining('Redis'),
  });
  for (const path of ['/api/queues/dev/jobs', '/jobs/api/queues'])
    expect((await api.send(path)).status).toBe(503);
  expect(await api.get('/metrics')).toContain('rouse_redis_up 0');

  await redis.restart();
  await api.ready();
  await api.add({ title: 'After the gap' });
  await until(async () => !(await api.get('/api/queues')).error, 'fresh counts');
  await ledger.stop();
  await untilNotReady(api, /No ledger service/);
  expect((await api.get('/api/beads')).items).toHaveLength(2);
});

describe.skipIf(!hasBd)('with bd', () => {
  async function wrapped(beads: number) {
    const project = createProject('bd', SIM);
    await project.seed(Array.from({ length: beads }, () => ({ labels: ['dev'] })));
    const wrapper = wrapBd(project.ledger!);
    Object.assign(project.env, wrapper.env);
    return { project, wrapper };
  }

  test('while bd fails, reads answer with the age of their data, and writes say why not', async () => {
    const { project, wrapper } = await wrapped(1);
    project.setMap({ qa: { runner: 'sim' } });
    project.env.ROUSE_POLL_SECONDS = '1';
    const api = await startUp(project);
    wrapper.setFault({ kind: 'fail', text: 'database is on fire' });
    expect(await api.post('/api/beads', { title: 'Lost' })).toMatchObject({
      status: 503,
      body: { error: { code: 'unavailable', message: expect.stringContaining('on fire') } },
    });
    const failedAt = Date.now();
    await untilNotReady(api, /bd.*on fire/);
    await expectReadsToAnswer(api);
    const { ledger, counts } = await api.get('/api/status');
    expect([counts.total, Date.parse(ledger.syncedAt) < failedAt]).toEqual([1, true]);
  });

  test('a slow bd, 15 agents and 100 status requests a second: no overlap, and every claim gets through', async () => {
    const { project, wrapper } = await wrapped(15);
    const agents = loggingAgents(project);
    project.setMap({ dev: agents.entry({ concurrency: 15 }, gate(project).wait) });
    project.write('.rouse/.gitignore', '*\n');
    await project.ok(['pause']);
    const api = await startUp(project);
    wrapper.setFault({ kind: 'delay', ms: 2000 });
    const before = wrapper.calls().length;

    const load = autocannon({
      url: `${api.url}/api/status`,
      headers: api.headers,
      overallRate: 100,
      amount: 600,
    });
    await api.post('/api/resume');
    await until(() => agents.ids().length === 15, 'all 15 agents', 90_000);
    expect(await load).toMatchObject({ '2xx': 600, non2xx: 0, errors: 0 });
    expect(new Set(agents.ids()).size).toBe(15);
    expect(wrapper.overlaps()).toEqual([]);
    expect(wrapper.calls().length - before).toBeLessThan(15);
  });
});
