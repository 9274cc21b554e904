import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { wrapBd, type BdFault } from '../support/bd-wrapper.ts';
import { hasBd } from '../support/bd.ts';
import { openLink } from '../support/link.ts';
import { processesUnder } from '../support/processes.ts';
import { createProject, script, type Project } from '../support/project.ts';
import { startRedis } from '../support/redis-server.ts';
import { until } from '../support/wait.ts';
import { gate, loggingAgents, statusOf } from './agents.ts';

const WORKER = ['worker', '--role', 'dev'];
const closed = (project: Project, id: string) =>
  until(async () => (await statusOf(project, id)) === 'closed', `${id} to close`, 60_000);
const outcomesOf = async (project: Project) =>
  (await project.json(['runs'])).map(({ outcome }: { outcome: string }) => outcome).reverse();

/** One bead, whose agent runs `before`, waits at a gate, and runs `after`. */
async function oneBead({ lease = 4, before = ':', after = ':' } = {}) {
  const project = createProject();
  const [agents, { wait, open }] = [loggingAgents(project), gate(project)];
  project.env.ROUSE_LEASE_SECONDS = String(lease);
  project.setMap({ dev: agents.entry({}, `${before}; ${wait}; ${after}`) });
  const [id] = await project.seed([{ labels: ['dev'] }]);
  const started = (count: number) => until(() => agents.ids().length === count, `start ${count}`, 60_000);
  return { project, agents, open, started, id: id! };
}

const serveAll = (project: Project, ...more: string[][]) =>
  Promise.all([...more, ['ledger'], ['watcher']].map((args) => project.serve(args)));

test('a silent agent outlives three leases and runs once', async () => {
  const { project, agents, open, id } = await oneBead({ lease: 6, before: 'sleep 19' });
  await serveAll(project, WORKER, WORKER);
  open();
  await closed(project, id);
  expect(agents.ids()).toEqual([id]);
});

test("a frozen worker's run is superseded, and after the thaw its writes are refused and its agent is stopped", async () => {
  const first = 'mkdir "$HOME/first" 2>/dev/null';
  const stale = 'bd comments add "$ROUSE_BEAD_ID" stale & touch "$HOME/wrote"; while :; do sleep 1; done';
  const { project, open, started, id } = await oneBead({
    before: `${first} && late=1`,
    after: `[ -z "$late" ] || { ${stale}; }`,
  });
  const [frozen, ...others] = await serveAll(project, WORKER);
  await started(1);
  frozen!.child.kill('SIGSTOP');
  others.push(await project.serve(WORKER));
  await started(2);
  open();
  await closed(project, id);
  await until(() => existsSync(join(project.base, 'wrote')), 'the stale write');
  frozen!.child.kill('SIGCONT');

  await until(() => processesUnder(project.base).length === others.length + 1, 'the agent to be stopped');
  expect((await project.beads()).get(id).comments).toBeUndefined();
  expect(await outcomesOf(project)).toEqual(['failed', 'done']);
});

test('a worker that is cut off from Redis stops its agent before another may start', async () => {
  const { project, open, started, id } = await oneBead({
    before: 'exec 9>"$HOME/lock"; flock -n 9 || touch "$HOME/overlap"; trap "" TERM',
  });
  const link = await openLink(project.fleetEnv.REDIS_URL);
  onTestFinished(() => void link.close());
  await Promise.all([serveAll(project), project.serve(WORKER, { env: { REDIS_URL: link.url } })]);
  await started(1);
  await project.serve(WORKER);
  link.cut();
  await started(2);
  open();
  await closed(project, id);
  expect(existsSync(join(project.base, 'overlap'))).toBe(false);
});

test('a restart of Redis that loses everything interrupts no agent, and a standby ledger service takes over', async () => {
  const { project, agents, open, started, id } = await oneBead({ lease: 20 });
  const redis = await startRedis();
  onTestFinished(redis.stop);
  project.fleetEnv.REDIS_URL = redis.url;
  const [worker, ...ledgers] = await serveAll(project, WORKER, ['ledger']);
  await started(1);
  await redis.kill();
  await until(() => worker!.stderr.includes('Lost Redis'), 'the loss');
  const queued = await project.ok(['add', 'While Redis was down', '-l', 'dev']);
  await redis.restart();
  await started(2);

  const holder = await until(async () => (await project.json(['status'])).ledger.holder, 'a ledger service');
  await ledgers.find(({ child }) => holder.includes(`:${child.pid}.`))!.stop('SIGKILL');
  open();
  for (const each of [id, queued]) await closed(project, each);
  expect(agents.ids()).toEqual([id, queued]);
});

test('SIGTERM lets a run finish within the grace period, and past it releases the bead with no attempt spent', async () => {
  const { project, open, started, id } = await oneBead({ lease: 20 });
  const hasty = project.start(['up'], { env: { ROUSE_GRACE_SECONDS: '0.2' } });
  await started(1);
  expect((await hasty.stop()).status).toBe(0);
  expect(await statusOf(project, id)).toBe('open');

  const retrying = project.start(['up']);
  await started(2);
  const stopped = retrying.stop();
  await until(() => retrying.stderr.includes('Stopping'), 'the signal');
  open();
  await stopped;
  expect(await project.json(['runs'])).toMatchObject([
    { outcome: 'done', attempt: 1 },
    { outcome: 'interrupted' },
  ]);
  await until(() => processesUnder(project.base).length === 0, 'every process to end');
});

test('no agent outlives a worker that is killed just after the spawn, though its child ignores SIGTERM', async () => {
  const child = `sh -c 'trap "" TERM; while :; do sleep 1; done'`;
  const project = createProject('embedded', {
    dev: script(`${child} & setsid ${child} & kill -KILL $PPID; wait`),
  });
  await project.seed([{ labels: ['dev'] }]);
  expect((await project.run(['up'])).status).toBeNull();
  await until(() => processesUnder(project.base).length === 0, 'every process to end');
});

test('a changed map is picked up without a restart, and a broken one keeps the last good one', async () => {
  const project = createProject('embedded', { dev: { runner: 'sim' } });
  const [design] = await project.seed([{ labels: ['design'] }]);
  const up = project.start(['up']);
  await until(() => up.stderr.includes('No agent mapping'), 'the warning');
  project.setMap({ design: { runner: 'sim' } });
  await closed(project, design!);
  project.write('agents/agent-map.json', '{ "design": ');
  await until(() => up.stderr.includes('Keeping the last good map'), 'the complaint');
  await closed(project, await project.ok(['add', 'More', '-l', 'design']));
});

describe.skipIf(!hasBd)('when bd reports a write wrongly, reading back decides', () => {
  test.each<BdFault>([
    { kind: 'fail', when: 'after', text: 'connection lost' },
    { kind: 'hang', when: 'after' },
    { kind: 'text', when: 'before', text: '✓ Done' },
  ])('%j', async (fault) => {
    const project = createProject('bd');
    const wrapper = wrapBd(project.ledger!);
    const [comment, create] = [gate(project, 'comment'), gate(project, 'create')];
    const work = `set -e; echo up; ${comment.wait}; rouse ask "$ROUSE_BEAD_ID" Once; ${create.wait}; rouse delegate "$ROUSE_BEAD_ID" later Once`;
    project.setMap({ dev: script(work, { maxAttempts: 1 }) });
    const [id] = await project.seed([{ labels: ['dev'] }]);
    const misreport = (command: string) => wrapper.setFault({ ...fault, only: [command], once: true });

    misreport('update');
    const drain = project.start(['drain'], { env: { ...wrapper.env, ROUSE_BD_TIMEOUT_SECONDS: '3' } });
    await until(() => drain.stderr.includes('dev started'), 'the claim', 60_000);
    misreport('comments add');
    comment.open();
    await until(() => project.ledger!.json('comments', id!).length > 0, 'the comment', 60_000);
    misreport('create');
    create.open();
    expect((await drain.ended).status).toBe(0);

    const beads = await project.beads();
    expect([beads.size, beads.get(id!).comments.length, await outcomesOf(project)]).toEqual([
      2,
      1,
      ['waiting'],
    ]);
  });
});
