// Where a sandbox cannot start or would not hold, the role pauses, and people are told what is left open.
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { entrySchema } from '../../shared/config/map-entry.ts';
import { findProgram } from '../support/programs.ts';
import { createProject } from '../support/project.ts';
import { startRedis } from '../support/redis-server.ts';
import { site } from './site.ts';

const RAN = 'touch ~/out/ran';

test('without bubblewrap the role pauses with the fix, and a container that is the boundary needs none', async () => {
  const { project, home, said, work } = site(RAN);
  const bin = join(home, 'few');
  mkdirSync(bin);
  for (const name of ['git', 'touch', 'head', 'wc']) symlinkSync(findProgram(name)!, join(bin, name));
  symlinkSync(findProgram('redis-server', 'valkey-server')!, join(bin, 'redis-server'));
  project.env.PATH = `${project.dir}/bin:${bin}`;

  expect(await work()).toMatchObject({ outcome: 'paused' });
  expect(said('ran')).toBeUndefined();
  expect(await project.ok(['status'])).toContain('apt-get install bubblewrap');
  expect((await project.run(['doctor', '--no-model'])).stdout).toMatch(/FAIL sandbox dev: .*bubblewrap/);

  await project.ok(['resume', 'dev']);
  project.env.ROUSE_BOUNDARY = 'container';
  project.start(['up', '--yes']);
  await expect.poll(() => said('ran'), { timeout: 60_000 }).toBe('');
  expect(await project.ok(['status'])).toMatch(/partly confined[^]*dev: The container is the only boundary/);
});

test('where the kernel refuses namespaces, the role pauses with the fix', async () => {
  const { project, said, work } = site(RAN);
  project.write(
    'bin/bwrap',
    "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n",
    0o755,
  );
  expect(await work()).toMatchObject({
    outcome: 'paused',
    failure: { message: expect.stringContaining('sysctl') },
  });
  expect(said('ran')).toBeUndefined();
});

test('a path to write that does not exist pauses the role, where the writes would be lost', async () => {
  expect(await site(RAN, {}, { write: ['~/reports'] }).work()).toMatchObject({
    outcome: 'paused',
    failure: { message: expect.stringContaining('reports, which does not exist') },
  });
});

test("an agent that prints the sandbox's own complaint has only failed", async () => {
  const command = ['sh', '-c', "echo 'bwrap: No permissions to create a new namespace' >&2; exit 1"];
  expect(await site('', { runner: 'command', command }).work()).toMatchObject({ outcome: 'failed' });
});

test('a Redis on TCP must ask for a password, unless hosts keeps agents from it', async () => {
  const redis = await startRedis();
  onTestFinished(() => redis.kill());
  const withPassword = { REDIS_URL: redis.url.replace('//', '//:sesame@') };
  const paused = { outcome: 'paused', failure: { message: expect.stringContaining('requirepass') } };

  expect(await site(RAN).work({ REDIS_URL: redis.url })).toMatchObject(paused);
  expect(await site(RAN).work(withPassword)).toMatchObject(paused);
  expect(
    await site(RAN, {}, { hosts: [new URL(redis.url).host] }).work({ REDIS_URL: redis.url }),
  ).toMatchObject(paused);
  expect(await site(RAN, {}, { hosts: [] }).work({ REDIS_URL: redis.url })).toMatchObject({
    outcome: 'done',
  });

  const client = new Redis(redis.url);
  await client.config('SET', 'requirepass', 'sesame').finally(() => client.disconnect());
  const guarded = site('env > ~/out/env');
  expect(await guarded.work(withPassword)).toMatchObject({ outcome: 'done' });
  expect(guarded.said('env')).not.toContain('sesame');
});

test('status and doctor say which roles are not confined', async () => {
  const project = createProject('embedded', {
    dev: { runner: 'claude', sandbox: { read: ['~/missing'] } },
    qa: { runner: 'claude', sandbox: false },
    ops: { runner: 'openclaw', gateway: true },
    lint: { runner: 'command', command: ['true'] },
  });
  await project.ok(['add', 'Work']);
  const status = await project.ok(['status']);
  for (const line of [
    /dev\t.*\tconfined/,
    /qa\t.*\tunconfined/,
    /ops\t.*\tpartly confined/,
    /lint\t.*\tunconfined/,
  ])
    expect(status).toMatch(line);
  expect(status).toMatch(/\nqa: "sandbox" is false.*\nops: The OpenClaw gateway runs .* unconfined/);
  const { stdout } = await project.run(['doctor', '--no-model']);
  expect(stdout).toMatch(
    /FAIL sandbox dev: .*missing.*\nok +sandbox qa: "sandbox" is false.*\nok +sandbox ops: it starts/,
  );
});

test.each([
  ['on', 'true, false'],
  [{ hosts: ['https://example.com/'] }, 'expected a host'],
  [{ hosts: ['*'] }, 'expected a host'],
  [{ hosts: ['localhost'] }, 'needs a port'],
  [{ read: ['~other/file'] }, 'your own home'],
  [{ network: false }, 'network'],
])('"sandbox": %j is refused', (sandbox, message) => {
  const { error } = entrySchema.safeParse({ agentId: 'a', actor: 'a', sandbox });
  expect(error?.issues.map((issue) => issue.message).join()).toContain(message);
});
