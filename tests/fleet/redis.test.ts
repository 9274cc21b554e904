// Rouse works on a Redis, or says why it cannot.
import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import getPort from 'get-port';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { RedisConnection } from '../../shared/redis/connection.ts';
import { consume, Queues } from '../../shared/redis/queues.ts';
import { createLog } from '../../shared/support/log.ts';
import { createProject, script, type Project } from '../support/project.ts';
import { startRedis } from '../support/redis-server.ts';
import { until } from '../support/wait.ts';

/** The commands that Redis 6.2 added. */
const NEWER_COMMANDS =
  'blmove copy geosearch getdel getex hrandfield lmove reset smismember xautoclaim zdiff zinter zmscore zrandmember zrangestore zunion';

async function serverWith(...args: string[]) {
  const redis = await startRedis('', args);
  onTestFinished(redis.stop);
  return redis.url;
}

async function userWith(rules: string) {
  const url = await serverWith();
  const admin = new Redis(url);
  await admin.call('ACL', 'SETUSER', 'fleet', 'on', '>dummy-password', 'resetchannels', ...rules.split(' '));
  admin.disconnect();
  return url.replace('//', '//fleet:dummy-password@');
}

/** The same server, but that its INFO gives another version. */
async function reportingVersion(url: string, version: string) {
  const relay = createServer((near) => {
    const far = connect(Number(new URL(url).port), '127.0.0.1');
    for (const socket of [near, far]) socket.on('error', () => [near.destroy(), far.destroy()]);
    near.pipe(far).setEncoding('latin1');
    far.on('data', (text: string) =>
      near.write(
        text.replace(/(?<=redis_version:)[\d.]+/, (real) => version.padEnd(real.length)),
        'latin1',
      ),
    );
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void relay.close());
  return `redis://127.0.0.1:${(relay.address() as AddressInfo).port}`;
}

/** Separate services, and a description that is too long to travel inside a message. */
async function expectWorks(url: string) {
  const project = createProject('embedded', {
    dev: script('head -c 900000 /dev/zero | tr "\\0" x', { closeOnSuccess: true }),
  });
  project.fleetEnv.REDIS_URL = url;
  const [id] = await project.seed([{ labels: ['dev'] }]);
  const services = await Promise.all(
    [['ledger'], ['watcher'], ['worker', '--role', 'dev']].map((args) => project.serve(args)),
  );
  await until(async () => (await project.json(['runs', '--outcome', 'done'])).length, 'the run', 60_000);
  expect(await project.ok(['logs', id!])).toHaveLength(900_000);
  expect(services.map(({ stderr }) => stderr).join()).not.toMatch(/NOPERM|unknown command/i);
}

async function expectRefused(project: Project, url: string, why: RegExp) {
  const env = { ...project.fleetEnv, REDIS_URL: url };
  const [doctor, ...starts] = await Promise.all(
    [['doctor'], ['drain'], ['serve', 'watcher']].map((args) => project.run(args, { env })),
  );
  expect(doctor).toMatchObject({ status: 1, stdout: expect.stringMatching(`FAIL redis: .*${why.source}`) });
  for (const start of starts) expect(start).toMatchObject({ status: 1, stderr: expect.stringMatching(why) });
  expect(JSON.stringify([doctor, starts])).not.toContain('dummy-password');
}

test('a Redis without the commands that came after 6.0 works', async () => {
  await expectWorks(
    await serverWith(...NEWER_COMMANDS.split(' ').flatMap((name) => ['--rename-command', name, ''])),
  );
});

test("a user that may touch only Rouse's keys and channels works", async () => {
  await expectWorks(await userWith('~rouse:* &rouse:* +@all -@dangerous +info'));
});

test('a cluster, an old version, a replica and a narrow ACL are refused with the reason', async () => {
  const project = createProject('embedded', { dev: { runner: 'sim' } });
  await project.seed([{ labels: ['dev'] }]);
  const unused = String(await getPort({ host: '127.0.0.1' }));
  const cluster = [
    '--cluster-enabled',
    'yes',
    '--cluster-port',
    unused,
    '--cluster-config-file',
    join(project.base, 'nodes.conf'),
  ];
  await expectRefused(project, await serverWith(...cluster), /is a Redis Cluster/);
  const url = await serverWith();
  await expectRefused(project, await reportingVersion(url, '5.0.7'), /version 5\.0\.7, and Rouse needs 6/);
  await expectRefused(
    project,
    await serverWith('--replicaof', '127.0.0.1', new URL(url).port, '--repl-diskless-load', 'swapdb'),
    /read.?only/,
  );
  await expectRefused(project, await userWith('~rouse:* +@all'), /publish to a channel.*&rouse:\*/);
});

test('no connection is left open when Redis has room for only one of the two', async () => {
  const url = await serverWith('--maxclients', '2');
  const admin = new Redis(url);
  onTestFinished(() => admin.disconnect());
  await admin.ping();
  await expect(RedisConnection.connect(url, 'full')).rejects.toThrow(/Cannot (reach|use)/);
  await until(async () => /^connected_clients:1\s/m.test(await admin.info('clients')), 'both to close');
});

test('a consumer that starts just as Redis dies takes jobs once it is back', async () => {
  const redis = await startRedis();
  onTestFinished(redis.stop);
  const connection = await RedisConnection.connect(redis.url, 'shop');
  onTestFinished(() => connection.stop());
  await redis.kill();
  const taken: unknown[] = [];
  const terms = { slots: 1, leaseMs: 4000, log: createLog('silent') };
  const consumer = consume(connection, 'dev', terms, async (data) => void taken.push(data));
  const queues = new Queues(connection);
  onTestFinished(async () => void (await Promise.all([consumer.stop(), queues.stop()])));
  for (let tries = 0; tries < 2; tries++)
    await new Promise((resolve) => connection.redis.once('reconnecting', resolve));

  await redis.restart();
  for (const beadId of ['one', 'two']) {
    await queues.role('dev').add('WAKE', { label: 'dev', beadId });
    await until(() => taken.length > Number(beadId === 'two'), `the job ${beadId}`, 20_000);
  }
  expect(taken).toMatchObject([{ beadId: 'one' }, { beadId: 'two' }]);
});
