import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject, onBothLedgers, ROOT } from '../support/project.ts';
import { tamper } from '../support/state.ts';
import { until } from '../support/wait.ts';

const SKILLS = ['--skill-commit-id', '6509a35', '--skill-version', 'v1'];

function openLab(id = 'agt_one', project = createProject()) {
  const call =
    (program: string) =>
    async (command: string, ...args: string[]) => {
      const { status, stdout } = await project.run([command, '--agent-session-id', id, ...args], { program });
      return { exit: status, ...JSON.parse(stdout) };
    };
  const [manager, worker] = [call('hwlab-agent-mgr'), call('hwlab-agent-worker')];
  const create = (...args: string[]) =>
    manager('create', '--project-id', 'prj_one', '--goal', 'Try it', '--prompt', 'dry-run', ...args);
  return { project, manager, worker, create };
}

const blocker = (kind: string) => ({
  exit: 1,
  ok: false,
  error: { class: `${kind}_blocker`, message: expect.any(String) },
});

test('the smoke check passes, and classes a fixture that names no skills', () => {
  const smoke = (...args: string[]) =>
    JSON.parse(
      spawnSync(process.execPath, [join(ROOT, 'scripts/smoke-hwlab.mjs'), ...args], { encoding: 'utf8' })
        .stdout,
    );
  expect(smoke()).toMatchObject({ ok: true });
  const fixture = createProject().write(
    'bare.json',
    '{"agentSessionId":"agt_a","projectId":"prj_a","goal":"g"}',
  );
  expect(smoke(fixture)).toMatchObject({ ok: false, error: { class: 'observability_blocker' } });
});

test('of dry runs at once one wins, each session has its own workspace, and no secret is kept', async () => {
  const { project, manager, worker, create } = openLab();
  Object.assign(project.env, {
    GH_TOKEN: 'canary-1',
    GITHUB_TOKEN: 'canary-2',
    KUBECONFIG: 'canary-3',
    REDIS_URL: 'redis://127.0.0.1:1',
    BEADS_DIR: '/nonexistent',
  });
  const skills = { commitId: '6509a35', version: 'v1' };
  expect(await create(...SKILLS)).toEqual({
    exit: 0,
    ok: true,
    agentSessionId: 'agt_one',
    projectId: 'prj_one',
    status: 'created',
    health: 'ok',
    skills,
  });
  const replies = await Promise.all([1, 2, 3, 4].map(() => worker('dry-run', ...SKILLS)));
  expect(replies.filter(({ ok }) => !ok)).toEqual([1, 2, 3].map(() => blocker('contract')));

  const [record] = (await manager('evidence')).evidence;
  expect(record).toMatchObject({
    evidenceId: expect.any(String),
    agentSessionId: 'agt_one',
    projectId: 'prj_one',
    serviceId: expect.stringContaining('hwlab-agent-worker'),
    uri: `evidence://prj_one/agt_one/${record.sha256}`,
    sizeBytes: expect.any(Number),
    createdAt: expect.any(String),
    health: 'ok',
    skills,
    note: expect.stringContaining('local-only'),
  });
  expect((await manager('trace')).trace[2].message).toContain(join(project.stateDir, 'workspaces/agt_one'));
  for (const file of readdirSync(project.stateDir, { withFileTypes: true }).filter((entry) => entry.isFile()))
    expect(readFileSync(join(project.stateDir, file.name), 'latin1')).not.toContain('canary');
});

test.each([
  [SKILLS.slice(0, 2), SKILLS, { commitId: '6509a35', version: null }],
  [SKILLS, SKILLS.slice(2), { commitId: null, version: 'v1' }],
  [[], [], { commitId: null, version: null }],
])('skills %j and %j are degraded, and never inferred', async (atCreate, atRun, skills) => {
  const { project, manager, worker, create } = openLab();
  project.write('agents/skills/manifest.json', '{"commitId":"abc","version":"v9"}');
  await create(...atCreate);
  expect(await worker('dry-run', ...atRun)).toMatchObject({ ok: true, health: 'degraded', skills });
  expect((await manager('evidence')).evidence[0]).toMatchObject({ health: 'degraded', skills });
});

test('each failure has its class', async () => {
  const { project, manager, worker, create } = openLab();
  expect(await manager('status')).toEqual(blocker('contract'));
  for (const id of ['agt_../../out', 'one', 'agt_'])
    expect(await openLab(id, project).create()).toEqual(blocker('contract'));
  expect(existsSync(project.stateDir)).toBe(false);
  expect(await create('--project-id', 'prj_a/b')).toEqual(blocker('contract'));
  expect(await manager('create')).toEqual(blocker('contract'));
  expect(await create('--state-dir', project.write('a-file', ''))).toEqual(blocker('environment'));

  await create(...SKILLS);
  expect(await create(...SKILLS)).toEqual(blocker('contract'));
  expect(await manager('cleanup')).toEqual(blocker('contract'));
  expect(await worker('dry-run', '--skill-commit-id', 'other')).toEqual(blocker('observability'));
  expect(await worker('deploy')).toEqual(blocker('safety'));
  const withSecret = await worker('dry-run', '--github-token=hunter2');
  expect(withSecret).toEqual(blocker('safety'));
  expect(withSecret.error.message).not.toContain('hunter2');

  expect(await worker('dry-run', ...SKILLS)).toMatchObject({ status: 'completed' });
  tamper(project, `UPDATE blobs SET bytes = x'00'`);
  expect(await manager('evidence')).toEqual(blocker('agent'));
});

onBothLedgers('the HWLAB services', (kind) => {
  test('take a bead from the manager to a worker, and close it with evidence', async () => {
    const project = createProject(kind, { hwlab: { runner: 'hwlab' } });
    project.write('agents/skills/manifest.json', '{"commitId":"abc1234","version":"v2"}');
    const ids = await project.seed([1, 2, 3].map(() => ({ labels: ['hwlab'] })));
    await Promise.all(['ledger', 'watcher', 'hwlab-agent-mgr'].map((name) => project.serve([name])));
    await until(async () => (await project.ok(['why', ids[0]!])).includes('waits for a worker'), 'a session');
    await Promise.all([1, 2].map(() => project.serve(['hwlab-agent-worker'])));
    await until(
      async () =>
        (await project.json(['runs'])).filter(({ state }: { state: string }) => state === 'cleaned')
          .length === 3,
      'the dry runs',
    );

    const beads = await project.beads();
    for (const id of ids) {
      expect(beads.get(id)).toMatchObject({
        status: 'closed',
        close_reason: expect.stringMatching(/dry run only/i),
      });
      expect(await project.json(['evidence', id])).toMatchObject([
        { serviceId: expect.stringContaining('hwlab-agent-worker'), skills: { commitId: 'abc1234' } },
      ]);
    }
  });
});
