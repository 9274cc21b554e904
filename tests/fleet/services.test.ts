import { describe, expect, test } from 'vitest';
import { RedisConnection } from '../../shared/redis/connection.ts';
import { Queues } from '../../shared/redis/queues.ts';
import { openServedStore } from '../../shared/store/store.ts';
import { isAtLeast } from '../support/bd-binary.ts';
import { wrapBd } from '../support/bd-wrapper.ts';
import { hasBd } from '../support/bd.ts';
import { createProject, onBothLedgers, type Project } from '../support/project.ts';
import { until } from '../support/wait.ts';
import { gate, loggingAgents, statusOf } from './agents.ts';

const WORKER = ['worker', '--role', 'dev'];
const closed = (project: Project, id: string) =>
  until(async () => (await statusOf(project, id)) === 'closed', `${id} to close`, 90_000);

async function withQueues(project: Project, use: (queues: Queues) => Promise<void>) {
  const connection = await RedisConnection.connect(
    project.fleetEnv.REDIS_URL,
    project.fleetEnv.ROUSE_PROJECT,
  );
  const queues = new Queues(connection);
  await use(queues).finally(() => queues.stop().then(() => connection.stop()));
}

onBothLedgers('separate services', (kind) => {
  test("run a killed worker's bead again, and leave a person's claim under the same name", async () => {
    const project = createProject(kind);
    const [agents, { wait, open }] = [loggingAgents(project), gate(project)];
    project.env.ROUSE_LEASE_SECONDS = '5';
    project.setMap({ dev: agents.entry({}, wait) });
    const [id, personal] = await project.seed([
      { labels: ['dev'] },
      { labels: ['dev'], status: 'in_progress', assignee: 'dev-agent' },
    ]);
    const [worker] = await Promise.all([WORKER, ['ledger'], ['watcher']].map((args) => project.serve(args)));
    await until(() => agents.ids().length === 1, 'the first run');
    await worker!.stop('SIGKILL');
    await project.serve(WORKER);
    await until(() => agents.ids().length === 2, 'the second run');
    open();

    await closed(project, id!);
    expect(agents.ids()).toEqual([id, id]);
    expect((await project.beads()).get(personal!)).toMatchObject({
      status: 'in_progress',
      assignee: 'dev-agent',
    });
  });

  test('start no agent from an old WAKE, and one when a bead is reopened', async () => {
    const project = createProject(kind);
    const agents = loggingAgents(project);
    project.setMap({ dev: agents.entry({ concurrency: 1 }) });
    const [blocker, toClose, toRelabel, toBlock, last] = (await project.seed([
      { labels: ['design'] },
      ...[1, 2, 3, 4].map(() => ({ labels: ['dev'] })),
    ])) as [string, string, string, string, string];
    const [watcher] = await Promise.all([project.serve(['watcher']), project.serve(['ledger'])]);
    await withQueues(project, async (queues) => {
      const jobs = await until(
        async () =>
          (await queues.role('dev').getJobs('prioritized'))
            .filter((_, __, all) => all.length === 4)
            .find(({ data }) => data.beadId === last),
        'four WAKEs',
      );
      expect([jobs.name, jobs.data]).toEqual(['WAKE', { label: 'dev', beadId: last }]);
    });
    await watcher.stop();

    const bd = (...args: string[]) =>
      project.ledger ? project.ledger.bd(...args) : project.ok(['bd', ...args]);
    await bd('close', toClose);
    await bd('update', toRelabel, '--remove-label=dev', '--add-label=design');
    await bd('dep', 'add', toBlock, blocker);
    await project.serve(WORKER);
    await closed(project, last);
    expect(agents.ids()).toEqual([last]);

    await project.serve(['watcher']);
    await bd('update', last, '--status=open');
    await until(() => agents.ids().length === 2, 'the reopened bead to run');
    await closed(project, last);
    expect(agents.ids()).toEqual([last, last]);
  });

  test('start one agent when twenty workers with one actor name are woken for one bead', async () => {
    const project = createProject(kind);
    const [agents, { wait, open }] = [loggingAgents(project), gate(project)];
    project.setMap({ dev: agents.entry({ concurrency: 5 }, wait) });
    const [id] = await project.seed([{ labels: ['dev'] }]);
    await Promise.all([['ledger'], WORKER, WORKER, WORKER, WORKER].map((args) => project.serve(args)));
    await withQueues(project, async (queues) => {
      const queue = queues.role('dev');
      await queue.addBulk(
        Array.from({ length: 20 }, () => ({ name: 'WAKE', data: { label: 'dev', beadId: id! } })),
      );
      await until(
        async () => agents.ids().length > 0 && (await queue.getJobCountByTypes('waiting', 'active')) === 1,
        'nineteen to lose',
      );
    });
    open();
    await closed(project, id!);
    expect(agents.ids()).toEqual([id]);
  });
});

describe.skipIf(!hasBd)('on a real bd', () => {
  test('`rouse up` picks up a bead made with plain `bd create`, without waiting for its poll', async () => {
    const project = createProject('bd', { dev: { runner: 'sim' } });
    const up = project.start(['up'], { env: { ROUSE_POLL_SECONDS: '3600' } });
    const make = (title: string) => project.ledger!.json<{ id: string }>('create', title, '--labels=dev').id;
    await until(() => up.stderr.includes('Serving the bd ledger'), 'the fleet');
    for (const title of ['one', 'two']) {
      const id = make(title);
      await until(() => project.ledger!.json('show', id)[0]!.status === 'closed', `${title} to close`);
    }
    expect((await up.stop('SIGINT')).status).toBe(0);
  });

  test('a plain `bd close` starts what it unblocks, without waiting for the poll', async ({ skip }) => {
    const project = createProject('bd', { dev: { runner: 'sim' } });
    const [first, second] = await project.seed([
      { id: 'beads-first', labels: ['design'] },
      { labels: ['dev'], dependsOn: ['beads-first'] },
    ]);
    skip(!isAtLeast(project.ledger!, '0.62.0'), 'Earlier versions leave no sign of a close');
    const up = project.start(['up'], { env: { ROUSE_POLL_SECONDS: '3600' } });
    await until(() => openServedStore(project.stateDir)?.health.get()?.syncedAt, 'the first poll');
    project.ledger!.bd('close', first!);
    await until(
      () => project.ledger!.json('list', '--status=closed').some(({ id }) => id === second),
      'its close',
    );
    expect((await up.stop('SIGINT')).status).toBe(0);
  });

  test('a bead whose children have all closed is not work, whatever their ids', async () => {
    const project = createProject('bd');
    const agents = loggingAgents(project);
    project.setMap({ dev: agents.entry() });
    const [, , other] = await project.seed([
      { id: 'beads-parent', labels: ['dev'] },
      { parent: 'beads-parent', status: 'closed', closed_at: '2026-01-01T00:00:00Z' },
      { labels: ['dev'] },
    ]);
    await project.ok(['drain']);
    expect(agents.ids()).toEqual([other]);
  });

  test('no two calls overlap among three replicas, two ledger services and commands', async () => {
    const project = createProject('bd');
    const agents = loggingAgents(project);
    project.setMap({ dev: agents.entry({ concurrency: 4 }) });
    const ids = await project.seed(Array.from({ length: 60 }, () => ({ labels: ['dev'] })));
    const wrapper = wrapBd(project.ledger!);
    Object.assign(project.env, wrapper.env);
    const withoutLedger = {
      env: {
        PATH: process.env.PATH,
        BEADS_DIR: undefined,
        ROUSE_AGENT_MAP: `${project.dir}/agents/agent-map.json`,
      },
      cwd: project.base,
    };
    await Promise.all([1, 2, 3].map(() => project.serve(WORKER, withoutLedger)));
    await Promise.all([['ledger'], ['ledger'], ['watcher']].map((args) => project.serve(args)));
    const added = await Promise.all([1, 2, 3].map((n) => project.ok(['add', `extra ${n}`, '-l', 'dev'])));
    await until(async () => (await project.json(['status'])).counts.done === 63, 'all to close', 90_000);

    expect(agents.ids().sort()).toEqual([...ids, ...added].sort());
    expect(wrapper.calls().length).toBeGreaterThan(10);
    expect(wrapper.overlaps()).toEqual([]);
  });
});
