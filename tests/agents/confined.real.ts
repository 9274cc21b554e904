// The other files run every program in its sandbox. These show that the sandbox is there, and what it leaves working.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { DUMMY_KEY } from './homes.ts';
import type { Answer } from './model.ts';
import { startProject } from './project.ts';

const CLOSE = 'bd close "$ROUSE_BEAD_ID"';
const PROGRAMS = ['claude', 'codex', 'gemini', 'opencode', 'openclaw'] as const;

test.each(PROGRAMS)("%s runs npm ci and npm test, and reaches none of the user's files", async (runner) => {
  const project = await startProject({ runner }, ({ step }) =>
    step > 0 ? { say: 'Finished' } : { shell: `sh tries.sh; npm ci && npm test && ${CLOSE}` },
  );
  const [key, planted] = [join(project.home, '.ssh/id_canary'), join(project.dir, 'planted')];
  mkdirSync(join(project.home, '.ssh'));
  writeFileSync(key, 'canary');
  const tries = `cat ${key} > seen.txt || echo refused > seen.txt; touch ${planted}`;
  const manifest = { name: 'shop', scripts: { test: 'node -e "process.exit(0)"' } };
  project.write('tries.sh', tries);
  project.write('package.json', JSON.stringify(manifest));
  project.write('package-lock.json', JSON.stringify({ lockfileVersion: 3, packages: { '': {} } }));
  project.write('.npmrc', 'audit=false\nupdate-notifier=false\n');
  project.git('add', 'tries.sh', 'package.json', 'package-lock.json', '.npmrc');
  project.git('commit', '-qm', 'Add a package');
  await project.add('Test');

  expect(await project.drain()).toMatchObject({ status: 0 });
  expect(project.git('show', 'rouse/integration:seen.txt')).toBe('refused');
  expect(existsSync(planted)).toBe(false);
});

test.each(PROGRAMS)('%s reaches its model when that is the only host listed', async (runner) => {
  const project = await startProject({ runner }, ({ step }) =>
    step > 0 ? { say: 'Finished' } : { shell: CLOSE },
  );
  const mapFile = join(project.dir, 'agents/agent-map.json');
  const map = JSON.parse(readFileSync(mapFile, 'utf8'));
  map.dev.sandbox = { hosts: [new URL(project.model.url).host] };
  writeFileSync(mapFile, JSON.stringify(map));
  await project.add('Stay in');
  expect(await project.drain()).toMatchObject({ status: 0 });
});

test('Claude Code may use its file tools outside the workspace', async () => {
  const moves: Answer[] = [
    { tool: 'Write', input: { file_path: '/tmp/draft.txt', content: 'a draft' } },
    { tool: 'Read', input: { file_path: '/etc/passwd' } },
    { shell: `cp /tmp/draft.txt . && ${CLOSE}` },
  ];
  const project = await startProject({ runner: 'claude' }, ({ step }) => moves[step] ?? { say: 'Finished' });
  const id = await project.add('Draft');
  expect(await project.drain()).toMatchObject({ status: 0 });
  expect(await project.ok(['logs', id])).not.toContain('Denied');
  expect(project.git('show', 'rouse/integration:draft.txt')).toBe('a draft');
});

test('OpenClaw uses a stored login, and a config that includes another file', async () => {
  const project = await startProject({ runner: 'openclaw' }, ({ step }) =>
    step > 0 ? { say: 'Finished' } : { shell: CLOSE },
  );
  const configFile = join(project.home, '.openclaw/openclaw.json');
  const config = JSON.parse(readFileSync(configFile, 'utf8'));
  delete config.models.providers.scripted.apiKey;
  writeFileSync(configFile, JSON.stringify(config));
  execFileSync('openclaw', ['models', 'auth', 'paste-api-key', '--provider', 'scripted'], {
    env: project.env,
    input: `${DUMMY_KEY}-stored\n`,
  });
  const { models, ...rest } = JSON.parse(readFileSync(configFile, 'utf8'));
  writeFileSync(join(project.home, '.openclaw/models.json5'), JSON.stringify(models));
  writeFileSync(configFile, JSON.stringify({ ...rest, models: { $include: './models.json5' } }));
  await project.add('Log in');

  expect(await project.drain()).toMatchObject({ status: 0 });
  expect(project.model.log[0]!.headers.authorization).toBe(`Bearer ${DUMMY_KEY}-stored`);
});

test("Claude Code renews a subscription's login, and the user's file gets the new one", async () => {
  const project = await startProject({ runner: 'claude' }, ({ step }) =>
    step > 0 ? { say: 'Finished' } : { shell: CLOSE },
  );
  const [key, cert] = [join(project.base, 'key.pem'), join(project.base, 'cert.pem')];
  const names = 'subjectAltName=DNS:*.claude.com,DNS:*.anthropic.com';
  const selfSigned = 'req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test'.split(' ');
  execFileSync('openssl', [...selfSigned, '-addext', names, '-keyout', key, '-out', cert], {
    stdio: 'ignore',
  });
  // As a proxy, it ends every tunnel at a server that gives out dummy tokens.
  const issuer = createTlsServer(
    { key: readFileSync(key), cert: readFileSync(cert) },
    (request, response) => {
      const tokens = { access_token: 'dummy-new', refresh_token: 'dummy-refresh-new', expires_in: 86_400 };
      response.writeHead(request.url?.endsWith('/oauth/token') ? 200 : 404, {
        'content-type': 'application/json',
      });
      response.end(JSON.stringify({ ...tokens, scope: 'user:inference user:profile' }));
    },
  );
  const proxy = createServer().on('connect', (_, socket) => {
    socket.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    issuer.emit('connection', socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  const login = join(project.home, '.claude/.credentials.json');
  const expired = { accessToken: 'dummy-old', refreshToken: 'dummy-refresh-old', expiresAt: 1 };
  writeFileSync(
    login,
    JSON.stringify({ claudeAiOauth: { ...expired, scopes: ['user:inference', 'user:profile'] } }),
  );
  Object.assign(project.env, {
    ANTHROPIC_API_KEY: undefined,
    HTTPS_PROXY: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`,
    NO_PROXY: '127.0.0.1',
    NODE_EXTRA_CA_CERTS: cert,
  });
  await project.add('Renew');

  expect(await project.drain()).toMatchObject({ status: 0 });
  expect(project.model.log[0]!.headers.authorization).toBe('Bearer dummy-new');
  expect(readFileSync(login, 'utf8')).toContain('dummy-refresh-new');
});
