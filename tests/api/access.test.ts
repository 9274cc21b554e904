import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { Guard } from '../../services/api/access/guard.ts';
import { isTicket, makeTicket } from '../../services/api/access/tickets.ts';
import { buildApp } from '../../services/api/app.ts';
import { QueueReader } from '../../services/api/queue-reader.ts';
import { Reader } from '../../services/api/reader.ts';
import { LiveAgentMap } from '../../shared/config/live-agent-map.ts';
import { loadSettings } from '../../shared/config/settings.ts';
import { RedisConnection } from '../../shared/redis/connection.ts';
import { ServiceStack } from '../../shared/support/loop.ts';
import { createProject, type Project } from '../support/project.ts';
import { startUp } from './client.ts';

const SIM = { dev: { runner: 'sim' } };

/** Every route that the app registers, its plugins' own included. */
async function registeredRoutes(project: Project) {
  const stack = new ServiceStack();
  onTestFinished(() => stack.stop());
  const log = pino({ level: 'silent' });
  const liveMap = stack.add(new LiveAgentMap(`${project.dir}/agents/agent-map.json`, log));
  const connection = stack.add(
    await RedisConnection.connect(project.fleetEnv.REDIS_URL, project.fleetEnv.ROUSE_PROJECT),
  );
  const app = buildApp({
    liveMap,
    log,
    settings: loadSettings(),
    guard: new Guard('token', 'key', 'project', project.stateDir),
    actor: 'ann',
    parsePlan: () => [],
    reader: new Reader(project.stateDir, liveMap),
    queues: stack.add(new QueueReader(connection, liveMap)),
    client: () => expect.unreachable('Listing the routes writes nothing'),
  });
  const routes: { method: string; path: string }[] = [];
  app.addHook('onRoute', ({ method, url }) => {
    for (const each of [method].flat())
      routes.push({ method: each, path: url.replace(/:\w+\??|\*/g, 'dev') });
  });
  await app.ready();
  return routes;
}

const logIn = (url: string, secret: string) =>
  fetch(`${url}/api/login`, { method: 'POST', headers: { authorization: `Bearer ${secret}` } });
const codeOf = (link: string) => new URL(link).hash.replace('#login=', '');

test('no route but the two of health gives data without the token', async () => {
  const project = createProject('embedded', SIM);
  const [api, routes] = await Promise.all([startUp(project), registeredRoutes(project)]);
  await api.add({ title: 'A secret plan' });
  const shell = (await api.get('/')) as string;
  expect(shell).not.toContain('secret');
  expect(routes.map(({ path }) => path)).toEqual(
    expect.arrayContaining([
      '/metrics',
      '/docs/json',
      '/jobs/api/queues',
      '/api/events',
      '/api/evidence/dev',
    ]),
  );

  for (const authorization of ['', 'Bearer ', 'Bearer wrong', `Bearer ${api.token}x`, `Basic ${api.token}`]) {
    const open = new Set<string>();
    for (const { method, path } of routes) {
      const response = await fetch(api.url + path, { method, headers: { authorization } });
      const text = await response.text();
      const isStatic =
        text === shell || path.startsWith('/assets/') || (method === 'HEAD' && response.headers.has('etag'));
      if (response.status !== 401 && !isStatic) open.add(path);
    }
    expect([...open].sort()).toEqual(['/healthz', '/readyz']);
  }
  expect((await fetch(`${api.url}/api/status?token=${api.token}`)).status).toBe(401);
  expect((await fetch(`${api.url}/assets/..%2Frouse.cjs`)).status).toBeGreaterThanOrEqual(400);
});

test('a link logs in once, holds no token, and leaves nothing in the log', async () => {
  const project = createProject('embedded', SIM);
  project.env.ROUSE_LOG_LEVEL = 'debug';
  const api = await startUp(project);
  const links = [api.link, await project.ok(['open'])];
  for (const link of links) {
    expect(link).not.toContain(api.token);
    expect(
      (await api.send('/api/status', { headers: { authorization: `Bearer ${codeOf(link)}` } })).status,
    ).toBe(401);
    const { ticket } = await (await logIn(api.url, codeOf(link))).json();
    expect((await api.send('/api/status', { headers: { authorization: `Bearer ${ticket}` } })).status).toBe(
      200,
    );
    expect((await logIn(api.url, codeOf(link))).status).toBe(401);
    // A ticket gets its cookies again, and cannot be traded for one that lasts longer.
    expect(await (await logIn(api.url, ticket)).json()).toEqual({ ticket });
  }
  const { stderr } = await api.up.stop();
  expect(stderr).toContain('POST /api/login 200');
  for (const secret of [api.token, ...links.map(codeOf)]) expect(stderr).not.toContain(secret);

  expect(await project.run(['open'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('No API is running'),
  });
  expect((await logIn((await startUp(project)).url, codeOf(api.link))).status).toBe(401);
});

test('the cookie opens only the read-only pages, and not even the token changes a job', async () => {
  const api = await startUp(createProject('embedded', SIM));
  const [cookie = ''] = (await logIn(api.url, api.token)).headers.getSetCookie()[0]!.split(';');
  const statusOf = async (path: string, method = 'GET') =>
    (await fetch(api.url + path, { method, headers: { cookie } })).status;
  expect(
    await Promise.all(
      ['/jobs/api/queues', '/docs/json', '/api/status', '/metrics'].map((path) => statusOf(path)),
    ),
  ).toEqual([200, 200, 401, 401]);
  expect(await statusOf('/api/pause', 'POST')).toBe(401);
  const asBearer = { authorization: `Bearer ${cookie.split('=')[1]}` };
  expect((await api.send('/api/status', { headers: asBearer })).status).toBe(401);
  expect((await api.send('/jobs/api/queues/dev/pause', { method: 'PUT' })).status).toBe(403);
});

test('a ticket is good only for its key, its purpose and its time', () => {
  const ticket = makeTicket('key', 'login', 60_000);
  expect(isTicket('key', 'login', ticket)).toBe(true);
  expect(isTicket('other', 'login', ticket)).toBe(false);
  expect(isTicket('key', 'browser', ticket)).toBe(false);
  expect(isTicket('key', 'login', `z${ticket}`)).toBe(false);
  expect(isTicket('key', 'login', makeTicket('key', 'login', -1))).toBe(false);
});

test('an API that listens everywhere gives a link to loopback', async () => {
  const project = createProject('embedded', SIM);
  await project.serve(['api', '--host', '0.0.0.0']);
  expect(await project.ok(['open'])).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#login=/);
});
