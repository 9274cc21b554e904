import { expect, test } from 'vitest';
import { gate } from '../fleet/agents.ts';
import { createProject, onBothLedgers, script } from '../support/project.ts';
import { startUp } from './client.ts';

const SIM = { dev: { runner: 'sim' } };
const idsOf = (items: { id: string }[]) => items.map(({ id }) => id);

onBothLedgers('beads over HTTP', (kind) => {
  test('one key makes one bead, which waits for its blocker, asks, is answered and closes', async () => {
    const project = createProject(kind);
    const { wait, open } = gate(project);
    const asking =
      'grep -q "Use blue" && rouse done $ROUSE_BEAD_ID || rouse ask $ROUSE_BEAD_ID "Which colour?"';
    project.setMap({ dev: script(wait, { closeOnSuccess: true }), qa: script(asking) });
    const api = await startUp(project);
    const blocker = await api.add({ title: 'First', labels: ['dev'] });

    const bead = {
      title: '--Paint "it" ☃',
      description: 'a\nb',
      labels: ['qa'],
      priority: 0,
      dependsOn: [blocker],
    };
    const key = { 'idempotency-key': 'paint' };
    const made = await Promise.all([1, 2, 3].map(() => api.post('/api/beads', bead, key)));
    const { id } = made[0]!.body;
    expect(made.map(({ status, body }) => [status, body.id])).toEqual(Array(3).fill([201, id]));
    expect(await api.get(made[0]!.headers.get('location')!)).toMatchObject({
      ...bead,
      state: 'blocked',
      created_by: 'person',
      dependsOn: [{ id: blocker, type: 'blocks' }],
    });
    expect((await api.post('/api/beads', { title: 'Another' }, key)).status).toBe(409);
    expect(await api.get(`/api/beads/${id}/why`)).toMatchObject({ code: 'blocked', chain: [blocker] });

    open();
    await api.untilWhy(id, 'waiting');
    expect((await api.get('/api/questions')).items).toMatchObject([{ beadId: id, text: 'Which colour?' }]);
    expect((await api.post(`/api/beads/${id}/answer`, { text: 'Use blue' })).status).toBe(200);
    await api.untilWhy(id, 'closed');
    expect([...(await project.beads()).values()].map(({ status }) => status)).toEqual(['closed', 'closed']);
  });
});

test('lists are paged and filtered, and the graph is bounded', async () => {
  const project = createProject('embedded', SIM);
  const ids = await project.seed(
    Array.from({ length: 120 }, (_, n) => ({
      id: `b-${n}`,
      title: `Bead ${n}`,
      labels: [n % 3 ? 'plain' : 'third'],
      dependsOn: n > 100 ? [`b-${n - 1}`] : [],
    })),
  );
  const api = await startUp(project);
  const seen: string[] = [];
  for (let offset: number | null = 0; offset !== null;) {
    const page = await api.get(`/api/beads?limit=40&offset=${offset}`);
    expect(page.items).toHaveLength(40);
    seen.push(...idsOf(page.items));
    offset = page.nextOffset;
  }
  expect(seen).toEqual(ids.toReversed());
  const found = async (query: string) => idsOf((await api.get(`/api/beads?${query}`)).items);
  expect(await found('state=blocked&label=third&limit=2')).toEqual(['b-102', 'b-105']);
  expect(await found('search=bead+119')).toEqual(['b-119']);
  expect((await api.get('/api/status')).counts).toMatchObject({ total: 120, ready: 101, blocked: 19 });

  expect(idsOf((await api.get('/api/graph?limit=120')).nodes)).toEqual(ids);
  expect(await api.get('/api/graph')).toMatchObject({
    truncated: true,
    leftOut: { done: 0, unfinished: 20 },
  });
  const near = await api.get('/api/graph?around=b-110&limit=3');
  expect([idsOf(near.nodes), near.edges.length, near.truncated]).toEqual([
    ['b-109', 'b-110', 'b-111'],
    2,
    true,
  ]);
});

test('bad input gets a 4xx of one shape that names the field, and changes nothing', async () => {
  const api = await startUp(createProject('embedded', SIM));
  const bodies: [unknown, number, string][] = [
    [{}, 400, 'title'],
    [{ title: ' \n' }, 400, 'title'],
    [{ title: 7 }, 400, 'title'],
    [{ title: '☃'.repeat(167) }, 400, 'title'],
    [{ title: 'a', priority: 5 }, 400, 'priority'],
    [{ title: 'a', labels: ['ok', ''] }, 400, 'labels.1'],
    [{ title: 'a', labels: 'dev' }, 400, 'labels'],
    [{ title: 'a', labels: Array(1_000_000).fill('a') }, 400, 'labels'],
    [{ title: 'a', lables: ['dev'] }, 400, 'lables'],
    [{ title: 'a', description: 'x'.repeat(5 * 2 ** 20) }, 400, 'description'],
    [{ title: 'a', description: 'x'.repeat(9 * 2 ** 20) }, 413, 'body'],
    ['{"title":', 400, 'body'],
    ['{"title":"a","__proto__":{"x":1}}', 400, 'body'],
    ['['.repeat(100_000) + ']'.repeat(100_000), 400, 'body'],
    ['', 400, 'body'],
  ];
  const refusal = (status: number, field: string) => ({
    status,
    body: { error: { code: status === 413 ? 'too_large' : 'invalid', message: expect.any(String), field } },
  });
  for (const [body, status, field] of bodies)
    expect(await api.post('/api/beads', body)).toMatchObject(refusal(status, field));
  expect(await api.post('/api/beads', 'title=a', { 'content-type': 'text/plain' })).toMatchObject(
    refusal(415, 'content-type'),
  );
  expect(await api.post('/api/sessions', { projectId: 'x', goal: 'g', prompt: 'p' })).toMatchObject(
    refusal(400, 'projectId'),
  );
  for (const [path, field] of [
    ['/api/beads?limit=501', 'limit'],
    ['/api/beads?state=open', 'state'],
    ['/api/runs?rol=dev', 'rol'],
    ['/api/evidence/..%2Ftoken', 'sha256'],
  ] as const)
    expect(await api.send(path)).toMatchObject(refusal(400, field));
  expect(await api.send('/api/beads/%zz')).toMatchObject({
    status: 400,
    body: { error: { code: 'invalid' } },
  });

  const missing = [
    ...['beads/nope', 'beads/nope/why', 'runs/nope', 'queues/nope/jobs', 'nope'].map((path) =>
      api.send(`/api/${path}`),
    ),
    ...['beads/nope/retry', 'runs/nope/cancel', 'roles/nope/pause'].map((path) => api.post(`/api/${path}`)),
    api.post('/api/beads', { title: 'a', dependsOn: ['nope'] }),
  ];
  for (const answer of await Promise.all(missing))
    expect(answer).toMatchObject({
      status: 404,
      body: { error: { code: 'not_found', message: expect.stringContaining('nope') } },
    });
  expect((await api.get('/api/status')).counts.total).toBe(0);
});
