import { once } from 'node:events';
import { chmodSync, readFileSync } from 'node:fs';
import { connect, createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import getPort from 'get-port';
import { expect, onTestFinished, test } from 'vitest';
import { createProject, script, type Project } from '../support/project.ts';
import { until } from '../support/wait.ts';
import { bridgeAddress, openStack, run } from './stack.ts';

/** The plan's 11, the two parts of one that is split and a question, less the one that waits for a review. */
const DEMO_BEADS = 13;
const BASE = 'docker-compose.yml';

test('the demo runs on three dev replicas and two HWLAB workers, and scaling and restarts lose nothing', async () => {
  const { compose, api, rouse, done, port } = await openStack([BASE]);
  const scale = (dev: number) =>
    compose('up', '--detach', '--no-recreate', '--scale', `dev=${dev}`, '--scale', 'hwlab-agent-worker=2');
  await compose('build');
  await scale(3);
  await done(DEMO_BEADS);
  expect(JSON.stringify(await api('/api/queues'))).toContain('eng-mgr');
  expect((await api('/api/status')).roles).toMatchObject([
    { replicas: 3 },
    {},
    {},
    { role: 'hwlab', replicas: 2 },
  ]);
  expect(JSON.parse(await rouse('runs', '--role', 'hwlab', '--json'))).toMatchObject([
    { outcome: 'done', skills: { commitId: 'demo' } },
  ]);
  expect(await compose('exec', '-T', 'api', 'rouse', 'open')).toContain(`http://127.0.0.1:${port}/`);
  expect(await compose('exec', '-T', 'qa', 'sh', '-c', 'id -u; ls -A /state')).toBe('1000');
  await until(
    async () => !/starting|unhealthy/.test(await compose('ps')),
    'every health check to pass',
    60_000,
  );
  expect((await compose('ps')).match(/\S+->\S+/g)).toEqual([`127.0.0.1:${port}->${port}/tcp`]);

  await scale(1);
  const more = 150;
  for (let n = 0; n < more; n++) await api('/api/beads', { title: `More ${n}`, labels: ['dev'] });
  const steps = [
    () => scale(4),
    () => scale(1),
    () => compose('restart', 'redis'),
    () => compose('down').then(() => scale(4)),
  ];
  for (const step of steps) {
    const { counts } = await until(() => api('/api/status'), 'the API', 60_000);
    expect(counts.ready).toBeGreaterThan(0);
    await done(counts.done + 4);
    await step();
  }
  await done(DEMO_BEADS + more);
  const runs: { outcome: string; beadId: string }[] = JSON.parse(await rouse('runs', '--json'));
  expect(runs.filter(({ outcome }) => outcome === 'failed')).toEqual([]);
  // The bead that is split closes with its last part, and has no run that is done.
  expect(runs.filter(({ outcome }) => outcome === 'done')).toHaveLength(DEMO_BEADS + more - 1);
  expect(await rouse('verify')).toContain('Intact');
});

function settingsFor(project: Project) {
  return {
    ROUSE_PROJECT_DIR: project.dir,
    ROUSE_USER: `${process.getuid!()}:${process.getgid!()}`,
    ROUSE_KEYS_FILE: project.write('../keys.env', 'MODEL_KEY=dummy-key\n'),
  };
}

/** Lets containers reach the ledger's SQL server, which listens on loopback alone. */
async function relayedServer(project: Project) {
  const { dolt_server_port: port } = JSON.parse(
    readFileSync(join(project.dir, '.beads/metadata.json'), 'utf8'),
  );
  const relay = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: '127.0.0.1', port, noDelay: true });
    for (const socket of [near, far]) socket.on('error', () => [near.destroy(), far.destroy()]);
    near.pipe(far).pipe(near);
  });
  await once(relay.listen(0, await bridgeAddress()), 'listening');
  onTestFinished(() => void relay.close());
  return {
    BEADS_DOLT_SERVER_HOST: 'host.docker.internal',
    BEADS_DOLT_SERVER_PORT: String((relay.address() as AddressInfo).port),
  };
}

test("a user's project, on their own bd, goes through a question and a failed check to merged work", async () => {
  const project = createProject('bd');
  const git = async (...args: string[]) =>
    (
      await run('git', ['-c', 'user.name=u', '-c', 'user.email=u@example.invalid', ...args], {
        cwd: project.dir,
      })
    ).stdout.trim();
  await git('commit', '--allow-empty', '-m', 'Start');
  await project.ok(['init', '--runner', 'claude']);
  const work = `set -e; test "$MODEL_KEY" = dummy-key; test -z "$(ls -A /project/.beads /state | grep -v :)"
    grep -q ANSWER: "$ROUSE_PROMPT_FILE" || exec rouse ask "$ROUSE_BEAD_ID" 'Which greeting?'
    if grep -q 'failed with status' "$ROUSE_PROMPT_FILE"; then echo hello; else echo helo; fi > greeting
    bd close "$ROUSE_BEAD_ID"`;
  const entry = script(work, {
    repo: '..',
    merge: 'rouse/integration',
    verify: ['grep', 'hello', 'greeting'],
    env: ['MODEL_KEY'],
  });
  project.setMap({ dev: entry, qa: entry, 'eng-mgr': entry });
  const [{ id }] = await project.json(['plan', project.write('plan.md', '- [ ] Greet (labels: dev)')]);

  const settings = {
    ...settingsFor(project),
    ...(await relayedServer(project)),
    ROUSE_BD: project.ledger!.bin,
  };
  const { compose, done } = await openStack([BASE, 'deploy/project.yml', 'deploy/bd.yml'], settings);
  await compose('up', '--detach', '--build');
  await until(
    async () => (await project.json(['runs', '--outcome', 'waiting'])).length,
    'the question',
    120_000,
  );
  await project.ok(['answer', id, 'hello']);
  await done(1);
  expect(await git('show', 'rouse/integration:greeting')).toBe('hello');
  expect(await project.json(['runs'])).toMatchObject([
    { outcome: 'done' },
    // The branch fails this check by itself, so the failure is not charged to the agent.
    { outcome: 'returned' },
    { outcome: 'waiting' },
  ]);
  expect(await project.ok(['verify'])).toContain('Intact: 5 records');
});

test('workers in a stack of their own join over TLS with a password', async () => {
  const work = script('bd close "$ROUSE_BEAD_ID" --reason "$(hostname)"');
  const project = createProject('embedded', { dev: work, qa: work, 'eng-mgr': work });
  const [id] = await project.seed([{ labels: ['dev'] }]);
  const [host, tls] = [await bridgeAddress(), join(project.dir, 'tls')];
  project.write('tls/redis.key', '');
  await run(
    'openssl',
    `req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=redis -addext subjectAltName=IP:${host} -keyout redis.key -out redis.crt`.split(
      ' ',
    ),
    { cwd: tls },
  );
  chmodSync(join(tls, 'redis.key'), 0o644);
  const settings = {
    ...settingsFor(project),
    REDIS_PASSWORD: 'dummy-password',
    ROUSE_TLS_DIR: tls,
    ROUSE_REDIS_ADDRESS: `${host}:${await getPort()}`,
  };

  const home = await openStack([BASE, 'deploy/project.yml', 'deploy/tls.yml'], settings);
  await home.compose('up', '--detach', '--build', '--scale', 'dev=0');
  const away = await openStack(['deploy/worker.yml'], settings);
  await away.compose('up', '--detach');
  await home.done(1);
  expect((await project.beads()).get(id!).close_reason).toBe(
    await away.compose('exec', '-T', 'worker', 'hostname'),
  );
  expect(await home.compose('exec', '-T', 'redis', 'redis-cli', 'ping')).toContain('NOAUTH');
});
