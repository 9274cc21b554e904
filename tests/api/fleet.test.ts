import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { status as statusSchema } from '../../shared/reports/schemas.ts';
import { gate } from '../fleet/agents.ts';
import { createProject, script } from '../support/project.ts';
import { until } from '../support/wait.ts';
import { startUp } from './client.ts';

test('a paused role shows its queue; a run shows its output live, then its evidence and metrics', async () => {
  const project = createProject();
  const { wait, open } = gate(project);
  const agent = `echo one; ${wait}; echo two; printf '<script>\\377' > page.html`;
  project.setMap({ dev: script(agent, { closeOnSuccess: true, concurrency: 1 }) });
  const api = await startUp(project);
  expect((await api.post('/api/roles/dev/pause')).body).toEqual({ roles: ['dev'] });
  const status = await api.get('/api/status');
  expect(status).toMatchObject({
    ledger: { holder: expect.any(String) },
    roles: [{ pause: { kind: 'manual' } }],
  });
  expect(statusSchema.parse(status)).toEqual(status);

  const later = await api.add({ title: 'Later', labels: ['dev'], priority: 3 });
  const sooner = await api.add({ title: 'Sooner', labels: ['dev'], priority: 1 });
  await until(async () => (await api.get('/api/queues')).items[0].waiting === 2, 'both WAKEs');
  expect(await until(() => api.get('/api/queues/dev/jobs?limit=1'))).toMatchObject({
    items: [{ name: 'WAKE', data: { label: 'dev', beadId: sooner } }],
    nextOffset: 1,
  });
  expect(await api.get('/metrics')).toContain('rouse_queue_jobs{role="dev",state="waiting"} 2');
  expect((await api.get('/api/workers?role=dev')).items).toMatchObject([{ role: 'dev', slots: 1 }]);

  await api.post('/api/resume');
  const run = await until(async () => (await api.get('/api/runs?live=true')).items[0], 'a run');
  expect(run).toMatchObject({ beadId: sooner, title: 'Sooner', state: 'running' });
  expect(run).not.toHaveProperty('claim');
  await until(async () => (await api.get(`/api/runs/${run.id}/output`)).text === 'one\n', 'live output');
  open();
  await api.untilWhy(later, 'closed');
  expect(await api.get(`/api/runs/${run.id}/output?from=4`)).toEqual({
    text: 'two\n',
    start: 4,
    next: 8,
    more: false,
    done: true,
  });
  expect((await api.get(`/api/runs/${run.id}/trace`)).items[0].type).toBe('create');

  const { records, artifacts } = await api.get(`/api/runs/${run.id}/evidence`);
  expect(artifacts).toContainEqual(expect.objectContaining({ name: 'files/page.html', sizeBytes: 9 }));
  for (const { sha256 } of [records[0], ...artifacts]) {
    const response = await fetch(`${api.url}/api/evidence/${sha256}`, { headers: api.headers });
    expect(response.headers.get('content-type')).toBe('application/octet-stream');
    expect(
      createHash('sha256')
        .update(Buffer.from(await response.arrayBuffer()))
        .digest('hex'),
    ).toBe(sha256);
  }

  const metrics = await api.get('/metrics');
  expect(metrics).toContain('rouse_runs_total{role="dev",outcome="done"} 2');
  for (const name of ['run_seconds', 'wait_seconds', 'tokens', 'lock_wait_seconds'])
    expect(metrics).toMatch(new RegExp(`^rouse_${name}_total\\S* \\d`, 'm'));
  expect((await api.get('/api/activity')).items[0]).toMatchObject({ role: 'dev', outcome: 'done' });
});

test('a cancelled run parks its bead, and a retry runs it again', async () => {
  const project = createProject();
  const { wait, open } = gate(project);
  project.setMap({ dev: script(wait, { closeOnSuccess: true }) });
  const api = await startUp(project);
  const id = await api.add({ title: 'Slow', labels: ['dev'] });
  const run = await until(async () => (await api.get('/api/runs?live=true')).items[0], 'a run');
  expect((await api.post(`/api/beads/${id}/retry`)).status).toBe(409);
  expect((await api.post(`/api/runs/${run.id}/cancel`)).body).toEqual({
    beadId: id,
    runId: run.id,
    children: [],
  });
  await api.untilWhy(id, 'parked');
  expect((await api.get('/api/parked')).items).toMatchObject([{ beadId: id }]);
  open();
  await api.post(`/api/beads/${id}/retry`);
  await api.untilWhy(id, 'closed');
  expect((await api.get(`/api/runs?beadId=${id}`)).items).toMatchObject([
    { outcome: 'done' },
    { outcome: 'cancelled' },
  ]);
});

test('an HWLAB session runs with the skills that the API shows', async () => {
  const project = createProject('embedded', { hwlab: { runner: 'hwlab' } });
  const skills = { commitId: '6509a35', version: 'v1' };
  project.write('agents/skills/manifest.json', JSON.stringify(skills));
  const api = await startUp(project);
  expect(await api.get('/api/skills')).toMatchObject({ ...skills, health: 'ok' });
  const made = await api.post('/api/sessions', { projectId: 'prj_a', goal: 'Check', prompt: 'dry-run' });
  expect(made).toMatchObject({ status: 201, body: { session: { projectId: 'prj_a', skills } } });
  await until(async () => (await api.get(`/api/runs/${made.body.id}`)).outcome === 'done', 'the dry run');
  expect((await api.get(`/api/runs/${made.body.id}/evidence`)).records).toHaveLength(1);
});

test('the OpenAPI document is made from the schemas', async () => {
  const api = await startUp(createProject('embedded', { dev: { runner: 'sim' } }));
  const { paths } = await api.get('/docs/json');
  expect(paths['/api/beads'].post.requestBody.content['application/json'].schema).toMatchObject({
    required: ['title'],
    properties: { priority: { maximum: 4 }, labels: { maxItems: 100 } },
  });
  expect(Object.keys(paths).filter((path) => !path.startsWith('/api/'))).toEqual([
    '/healthz',
    '/readyz',
    '/metrics',
  ]);
});
