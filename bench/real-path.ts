// Whole plans, from a cold start until their work is on the merge branch, with Rouse's defaults for a model's agent.
import { openFolder } from '../tests/support/folder.ts';
import { figure, median, timed, type Row } from './measure.ts';
import { RALPH_VERSION, timeRalph } from './ralph-tui.ts';
import { makeRepository } from './repository.ts';
import { startFleet, type Kind, type Site } from './site.ts';
import { assertLanded, descriptionOf, installStandIn, type Task } from './stand-in.ts';

const MERGE = 'rouse/integration';
const SLOTS_PER_REPLICA = 8;

interface Plan {
  work: string;
  tasks: Task[];
  files: number;
  ledger: Kind;
  /** With more than one, the services run apart. */
  replicas: number;
  bdCalls: number;
  setupSeconds: number;
  checkSeconds: number;
  /** At most so many times the floor. */
  overFloor?: number;
  /** At least so many times as fast as the peer, and as release 0.1.0. */
  overPeer?: number;
  overRelease?: number;
}

function tasksOf(count: number, fields: (index: number) => Omit<Task, 'name'>): Task[] {
  return Array.from({ length: count }, (_, index) => ({ name: `task${index}`, ...fields(index) }));
}

const MIXED_SECONDS = [0.5, 1, 0.5, 2, 1, 5, 0.5, 1, 3, 0.5, 1, 2, 1.5];
const PLAIN = {
  files: 100,
  ledger: 'embedded',
  replicas: 1,
  bdCalls: 1,
  setupSeconds: 0,
  checkSeconds: 0,
} as const;
const CHECKED = { ...PLAIN, bdCalls: 5, setupSeconds: 5, checkSeconds: 3 };

const PLANS: Plan[] = [
  { ...PLAIN, work: '48 tasks of 1 s', tasks: tasksOf(48, () => ({ seconds: 1 })), overFloor: 1.4 },
  {
    ...PLAIN,
    work: '48 tasks of 0.5 to 5 s, every fourth after an earlier one',
    tasks: tasksOf(48, (index) => ({
      seconds: MIXED_SECONDS[index % MIXED_SECONDS.length] ?? 1,
      after: index % 4 === 3 ? `task${Math.floor(index / 2)}` : undefined,
    })),
    overPeer: 2.5,
  },
  {
    ...PLAIN,
    work: '96 tasks of 1 s, in 10,000 files',
    tasks: tasksOf(96, () => ({ seconds: 1 })),
    files: 10_000,
    overPeer: 3,
  },
  {
    ...CHECKED,
    work: '64 beads on bd: a 5 s `setup`, 5 s agents that call `bd` 5 times, a 3 s check',
    tasks: tasksOf(64, () => ({ seconds: 5 })),
    ledger: 'bd',
    overFloor: 1.4,
    overRelease: 3,
  },
  {
    ...CHECKED,
    work: 'The same with 256 beads, embedded, on 32 slots over 4 replicas',
    tasks: tasksOf(256, () => ({ seconds: 5 })),
    replicas: 4,
    overFloor: 1.5,
  },
];

/** The agents' time over the slots, plus one `setup` and one check. */
function floorOf({ tasks, replicas, setupSeconds, checkSeconds }: Plan): number {
  const agentSeconds = tasks.reduce((sum, { seconds }) => sum + seconds, 0);
  return agentSeconds / (SLOTS_PER_REPLICA * replicas) + setupSeconds + checkSeconds;
}

/** Release 0.1.0 has no `setup`, so there each agent spends that time itself. */
function entryFor({ tasks, setupSeconds, checkSeconds }: Plan, hasSetup: boolean): object {
  const install = `sleep ${setupSeconds}; mkdir -p node_modules; echo > node_modules/installed`;
  return {
    runner: 'claude',
    repo: '..',
    merge: MERGE,
    concurrency: SLOTS_PER_REPLICA,
    ...(hasSetup && tasks.length > 100 && { budget: { perDay: { runs: 2 * tasks.length } } }),
    ...(hasSetup && setupSeconds > 0 && { setup: ['sh', '-c', install] }),
    ...(checkSeconds > 0 && { verify: ['sleep', String(checkSeconds)] }),
  };
}

/** The seconds from the start of `rouse drain` to its exit or, for services, from `rouse resume` to the last close. */
async function timeRouse(site: Site, plan: Plan, releaseDist?: string): Promise<number> {
  const { tasks, files, ledger, replicas, bdCalls, setupSeconds } = plan;
  const project = openFolder({
    createLedger: ledger === 'bd' ? (dir) => site.bd.createLedger(dir) : undefined,
    redisUrl: site.redisUrl,
    dist: releaseDist,
    map: { dev: entryFor(plan, !releaseDist) },
  });
  try {
    project.env.PATH = installStandIn(project.base, project.env.PATH, bdCalls);
    makeRepository(project.dir, files);
    await project.seed(
      tasks.map((task) => ({
        id: `beads-${task.name}x`,
        title: `Write ${task.name}`,
        description: descriptionOf({ ...task, seconds: task.seconds + (releaseDist ? setupSeconds : 0) }),
        labels: ['dev'],
        dependsOn: task.after ? [`beads-${task.after}x`] : [],
      })),
    );
    let [ms, log] = [0, ''];
    if (replicas === 1) ms = await timed(async () => (log = await project.ok(['drain', '--yes'])));
    else {
      await project.ok(['pause']);
      const fleet = await startFleet(project, 'separate services', { replicas });
      ms = await timed(() => Promise.all([project.ok(['resume']), fleet.done(tasks.length)]));
      await fleet.stop();
      fleet.store.db.close();
    }
    assertLanded(project.dir, MERGE, tasks, log);
    return ms / 1000;
  } finally {
    await project.dispose();
  }
}

async function* compare(site: Site, plan: Plan): AsyncGenerator<Row> {
  const { work, tasks, files, overFloor, overPeer, overRelease, checkSeconds } = plan;
  const [ours, peers, releases]: [number[], number[], number[]] = [[], [], []];
  // In turns, so that a slow minute of the machine falls on all of them.
  for (let round = 0; round < site.rounds; round++) {
    ours.push(await timeRouse(site, plan));
    if (checkSeconds === 0) peers.push(await timeRalph(tasks, files, SLOTS_PER_REPLICA));
    if (overRelease && site.otherDist) releases.push(await timeRouse(site, plan, site.otherDist));
  }
  const [seconds, floor] = [median(ours), floorOf(plan)];
  yield {
    work,
    result: `${figure(seconds)} s (${ours.map(figure).join(', ')}): ${figure(seconds / floor)}× the floor of ${figure(floor)} s`,
    ...(overFloor && { target: `at most ${overFloor}×`, met: seconds <= overFloor * floor }),
  };
  const baselines = [
    [`ralph-tui ${RALPH_VERSION}`, peers, overPeer],
    ['the other build, with `setup` in each run', releases, overRelease],
  ] as const;
  for (const [name, times, wanted] of baselines) {
    if (times.length === 0) continue;
    const ratio = median(times) / seconds;
    yield {
      work: `Baseline: ${name}`,
      result: `${figure(median(times))} s (${times.map(figure).join(', ')}): ${figure(ratio)}× Rouse's time`,
      ...(wanted && { target: `${wanted}×`, met: ratio >= wanted }),
    };
  }
}

/** The plans that the peer can run too. */
export async function* peer(site: Site): AsyncGenerator<Row> {
  for (const plan of PLANS) if (plan.checkSeconds === 0) yield* compare(site, plan);
}

/** The plans with a `setup` and a check. */
export async function* checked(site: Site): AsyncGenerator<Row> {
  for (const plan of PLANS) if (plan.checkSeconds > 0) yield* compare(site, plan);
}
