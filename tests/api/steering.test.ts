import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { useBrowser } from '../dashboard/visit.ts';
import { openSteering } from '../steering/open.ts';
import { browserPath } from '../support/browser.ts';
import { createProject, script } from '../support/project.ts';
import { until } from '../support/wait.ts';
import { clientOf, startUp } from './client.ts';

const key = (name: string) => ({ 'idempotency-key': name });

async function startPaused(
  map: Record<string, object> = { dev: script('true', { budget: { perRun: { dollars: 2 } } }) },
) {
  const project = createProject('embedded', map);
  await project.seed([{ id: 'beads-old', title: 'Old', status: 'closed' }]);
  await project.ok(['pause']);
  return { project, api: await startUp(project) };
}

test('every action takes the version that was shown, and one key does it once', async () => {
  const { api } = await startPaused();
  const id = await api.add({ title: 'Work', labels: ['dev'], dependsOn: [' beads-old '] });
  const bead = `/api/beads/${id}`;
  expect(await api.get(bead)).toMatchObject({ nextRun: { role: 'dev', perRun: { dollars: 2 } } });
  expect(await api.get('/api/next-run?labels=nobody')).toEqual({});
  expect(await api.get(`${bead}/drop`)).toEqual({ beadId: id, dropped: [id], parked: [], left: [] });

  const actions = {
    comment: { text: 'A remark' },
    tell: { text: 'A note' },
    edit: { title: 'Better' },
    cancel: {},
    retry: {},
    drop: {},
    reopen: {},
  };
  for (const [action, fields] of Object.entries(actions)) {
    const path = `${bead}/${action}`;
    expect((await api.post(path, { ...fields, expected: 'old' })).status, action).toBe(409);
    const body = { ...fields, expected: (await api.get(bead)).version };
    const send = () => api.post(path, body, key('same for all'));
    const answers = [...(await Promise.all([send(), send()])), await send()];
    expect(
      answers.map((each) => [each.status, each.body]),
      action,
    ).toEqual(Array(3).fill([200, answers[0]!.body]));
  }
  expect(await api.get(bead)).toMatchObject({ title: 'Better', status: 'open', comments: { length: 3 } });

  const { roles, rolesVersion } = await api.get('/api/status');
  const resume = () => api.post('/api/roles/dev/resume', { expected: roles[0].version }, key('resume'));
  expect((await Promise.all([resume(), resume()])).map(({ body }) => body)).toEqual(
    Array(2).fill({ roles: ['dev'] }),
  );
  expect((await api.post('/api/pause', { expected: rolesVersion })).status).toBe(409);

  const first = await api.post('/api/beads', { title: 'Draft' }, key('form'));
  expect(await api.post('/api/beads', { title: 'Edited draft' }, key('form'))).toMatchObject({
    status: 409,
    body: { error: { beadId: first.body.id } },
  });
  expect((await api.get('/api/beads?search=draft')).items).toHaveLength(1);
});

test('a pasted plan is previewed, names the line of a fault, and is applied once', async () => {
  const { api } = await startPaused();
  const text = '\uFEFF## One\r\n- [x] Design\r\n## Two\r\n- [ ] Build (after: beads-old)\r\n';
  const preview = (await api.post('/api/plan/preview', { text })).body;
  expect(preview).toMatchObject({
    beads: [
      { id: 'line 2', title: 'Design', fate: 'done' },
      { id: 'line 4', title: 'Build', fate: 'new' },
    ],
    edges: expect.arrayContaining([{ id: 'line 4', dependsOn: 'beads-old' }]),
    outside: [{ id: 'beads-old', state: 'done' }],
  });
  for (const bad of ['- [ ] Twice\n- [ ] Twice', '\n- [ ] Build (after: beads-none)'])
    expect((await api.post('/api/plan/preview', { text: bad })).body.error).toMatchObject({
      code: 'invalid',
      line: 2,
    });
  const tasks = '## Tasks\n- [ ] T001 A\n- [ ] T002 B\n## Done when\n- [ ] It works\n';
  expect((await api.post('/api/plan/preview', { text: tasks })).body.notes).toEqual([
    expect.stringMatching(/^Line 5: .* make no beads/),
  ]);
  expect((await api.get('/api/status')).counts.total).toBe(1);

  const apply = (more = {}) => api.post('/api/plan', { text, expected: preview.version }, more);
  const [applied, repeat] = [await apply(key('plan')), await apply(key('plan'))];
  expect([applied.status, repeat.body]).toEqual([200, applied.body]);
  expect((await apply()).status).toBe(409);
  expect((await api.post('/api/plan', { text })).body.beads).toMatchObject(
    applied.body.beads.map(({ id }) => ({ id, fate: 'existing' })),
  );
  expect((await api.get('/api/status')).counts.total).toBe(3);
});

test('a session waits while its role is paused', async () => {
  const { api } = await startPaused({ hwlab: { runner: 'hwlab' } });
  const session = { projectId: 'prj_a', goal: 'Look', prompt: 'dry-run' };
  const { id } = (await api.post('/api/sessions', session)).body;
  // The watcher has dealt with the session by the time that it has queued a later bead.
  await api.add({ title: 'Later', labels: ['hwlab'] });
  await until(async () => (await api.get('/api/queues')).items[0].waiting === 1, 'the WAKE');
  expect((await until(() => api.get('/api/queues/@sessions/jobs'))).items).toEqual([]);
  expect((await api.get(`/api/runs/${id}`)).state).toBe('created');
  await api.post('/api/resume');
  await until(async () => (await api.get(`/api/runs/${id}`)).outcome, 'the session to end');
});

test('a file that was rescued after a crash is in the evidence', async () => {
  const { project, worker, add, start } = await openSteering('embedded');
  const { runId, end } = await start(await add('Work'));
  await end();
  await worker.salvageRun({ runId, uploads: [{ name: 'files/half.txt', base64: btoa('half') }] });
  const api = await startUp(project);
  const rescued = (await api.get(`/api/runs/${runId}/evidence`)).artifacts.at(-1);
  expect(rescued).toMatchObject({ name: 'files/half.txt', rescued: true });
  expect(await api.get(`/api/evidence/${rescued.sha256}`)).toBe('half');
});

test('a frozen watcher is named in the status, and the API is not ready until it is back', async () => {
  const project = createProject('embedded', { dev: { runner: 'sim' } });
  await project.seed([{}]);
  const [watcher] = await Promise.all(['watcher', 'ledger', 'api'].map((name) => project.serve([name])));
  const api = await clientOf(project);
  await api.ready();
  watcher!.child.kill('SIGSTOP');
  await until(
    async () => (await api.get('/api/status')).quiet.includes('watcher'),
    'the watcher to be missed',
  );
  expect(await api.send('/readyz')).toMatchObject({
    status: 503,
    body: { problems: [expect.stringContaining('watcher')] },
  });
  watcher!.child.kill('SIGCONT');
  await api.ready();
});

test('`rouse open` finds a running demo from another folder', async () => {
  const project = createProject();
  project.env.TMPDIR = join(project.base, 'tmp');
  mkdirSync(project.env.TMPDIR);
  const demo = project.start(['demo']);
  const url = await until(() => /http:[^#]+/.exec(demo.stdout)?.[0], 'the demo', 60_000);
  expect(await project.run(['open'])).toMatchObject({
    stdout: expect.stringContaining(url),
    stderr: expect.stringContaining('This is the demo'),
  });
  await project.seed([{}]);
  expect(await project.run(['open'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('--state-dir'),
  });
  await demo.stop();
});

describe.skipIf(!browserPath)('in a browser', () => {
  const visit = useBrowser();

  test('/docs executes with the login, /jobs opens any role, and logging out ends both', async () => {
    const project = createProject('embedded', { dev: { runner: 'sim', role: 'night shift' } });
    await project.seed([{ id: 'beads-queued', labels: ['dev'] }]);
    await project.ok(['pause']);
    const { api, page, context } = await visit(project);
    const ticket = await page.evaluate<string>(`localStorage.getItem('rouse-ticket')`);

    await page.goto('/docs');
    await page.getByText('Counts by state, label and role').click();
    await page.getByRole('button', { name: 'Try it out' }).click();
    const executed = page.waitForResponse(/api\/status/);
    await page.getByRole('button', { name: 'Execute' }).click();
    expect((await executed).status()).toBe(200);

    await page.goto('/jobs');
    await page.getByRole('link', { name: 'night shift' }).first().click();
    await page.getByText('WAKE').first().waitFor();

    const cookie = (await context.cookies(`${api.url}/jobs`))
      .map(({ name, value }) => `${name}=${value}`)
      .join();
    const asBrowser = { authorization: `Bearer ${ticket}` };
    const open = (path: string) =>
      fetch(api.url + path, { redirect: 'manual', headers: { cookie, accept: 'text/html' } });
    expect((await open('/jobs')).status).toBe(200);
    const events = await fetch(`${api.url}/api/events`, { headers: asBrowser });
    expect((await api.post('/api/logout', {}, asBrowser)).headers.get('set-cookie')).toContain('Max-Age=0');
    // Reading to its end shows that the stream which was open has been ended.
    expect(await events.text()).toContain('event: status');
    expect((await api.send('/api/status', { headers: asBrowser })).status).toBe(401);
    expect((await open('/jobs')).headers.get('location')).toBe('/?next=%2Fjobs');
    expect(await (await open('/inbox/')).text()).toBe(await api.get('/'));
    expect((await open('/api/status')).status).toBe(401);
  });
});
