import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { openServedStore } from '../../shared/store/store.ts';
import { HOUR, MINUTE, sleep } from '../../shared/support/time.ts';
import { jumpingClock } from '../support/clock.ts';
import { createProject, script, type Project } from '../support/project.ts';
import { tamper } from '../support/state.ts';
import { until } from '../support/wait.ts';
import { gate, loggingAgents } from './agents.ts';

const LEASE_MS = 4000;

function projectWithClock() {
  const project = createProject();
  const clock = jumpingClock(project.base);
  Object.assign(project.env, clock.env, { ROUSE_LEASE_SECONDS: String(LEASE_MS / 1000) });
  return { project, clock };
}

/** One bead, whose agent waits at a gate. */
async function oneBead() {
  const { project, clock } = projectWithClock();
  const [agents, { wait, open }] = [loggingAgents(project), gate(project)];
  project.setMap({ dev: agents.entry({}, wait) });
  await project.seed([{ labels: ['dev'] }]);
  const started = (count: number) => until(() => agents.ids().length === count, `start ${count}`, 60_000);
  return { project, clock, open, started };
}

function storeOf(project: Project) {
  const store = openServedStore(project.stateDir)!;
  onTestFinished(() => store.db.close());
  return store;
}

async function outcomesOnceDone(project: Project) {
  const { runs } = storeOf(project);
  await until(() => runs.list()[0]?.outcome === 'done', 'the last run', 60_000);
  return runs.list().map(({ outcome }) => outcome);
}

test('a run outlives a jump forward, and a sleep of the whole fleet that is longer than its lease', async () => {
  const { project, clock, open, started } = await oneBead();
  const up = project.start(['up']);
  await started(1);
  const { health } = storeOf(project);
  const twoBeats = async () => {
    for (let beats = 0; beats < 2; beats++) {
      const last = health.get()!.beat!.stamp;
      await until(() => health.get()!.beat!.stamp > last, 'a beat');
    }
  };
  clock.jump(MINUTE);
  await twoBeats();

  // As where the monotonic clock counts a sleep, too.
  up.child.kill('SIGSTOP');
  await sleep(1.2 * LEASE_MS);
  clock.jump(8 * HOUR);
  up.child.kill('SIGCONT');
  await twoBeats();
  open();
  expect(await outcomesOnceDone(project)).toEqual(['done']);
});

test('after a jump back, a dead fleet shows as dead, and a standby ends its run', async () => {
  const { project, clock, open, started } = await oneBead();
  const services = [['ledger'], ['watcher'], ['worker', '--role', 'dev']];
  const first = await Promise.all(services.map((args) => project.serve(args)));
  await started(1);
  await Promise.all(first.map((service) => service.stop('SIGKILL')));
  clock.jump(-HOUR);
  // What the same jump does to keys in Redis.
  const redis = new Redis(project.fleetEnv.REDIS_URL);
  onTestFinished(() => redis.disconnect());
  for (const name of ['ledger', 'watcher'])
    await redis.set(`rouse:${project.fleetEnv.ROUSE_PROJECT}:lease:${name}`, 'dead', 'PX', HOUR);

  await until(async () => {
    const { ledger, roles } = await project.json(['status']);
    return !ledger.holder && roles[0].replicas === 0;
  }, 'the fleet to show as dead');
  await Promise.all(services.map((args) => project.serve(args)));
  open();
  expect(await outcomesOnceDone(project)).toEqual(['done', expect.stringMatching(/failed|interrupted/)]);
});

test('a lease from before a reboot has lapsed, though its stamp lies ahead', async () => {
  const { project, open, started } = await oneBead();
  const up = project.start(['up']);
  await started(1);
  await up.stop('SIGKILL');
  tamper(
    project,
    'UPDATE runs SET renewed_at = renewed_at + 1e9; UPDATE workers SET seen_at = seen_at + 1e9',
  );
  expect(storeOf(project).workers.alive()).toEqual([]);
  open();
  await project.ok(['drain']);
  expect(await outcomesOnceDone(project)).toHaveLength(2);
});

test('a jump back does not lengthen a backoff', async () => {
  const { project, clock } = projectWithClock();
  const failsOnce = '! mkdir "$HOME/tried"';
  project.setMap({ dev: script(failsOnce, { closeOnSuccess: true, backoffSeconds: 3 }) });
  await project.seed([{ labels: ['dev'] }]);
  const up = project.start(['up']);
  await until(() => up.stdout.includes('Dashboard'), 'the fleet', 60_000);
  const { progress } = storeOf(project);
  await until(() => progress.nextDue(), 'the backoff', 60_000);
  clock.jump(-HOUR);
  expect(await outcomesOnceDone(project)).toEqual(['done', 'failed']);
});
