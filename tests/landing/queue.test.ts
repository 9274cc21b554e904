// The queue's pure core against a model of git, in which a commit is the list of the changes that it holds.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  applyLanding,
  applyReport,
  conclude,
  endJob,
  type Decisions,
} from '../../services/ledger/landing/job-results.ts';
import { nextJob, startJob } from '../../services/ledger/landing/next-job.ts';
import type { JobReport, Placement } from '../../shared/domain/schemas/landing.ts';
import { emptyQueue, type Job } from '../../shared/store/merge-queues.ts';

/** `x` and `y` changes fail only together, `edit` changes conflict with each other, and `fix` mends a broken base. */
type Kind = 'good' | 'bad' | 'x' | 'y' | 'edit' | 'fix';
const kindOf = (change: string) => change.split('-')[0];
const changesIn = (commit: string) => commit.split(' ');
const holds = (commit: string, kind: string) => changesIn(commit).some((change) => kindOf(change) === kind);
const isBroken = (commit: string) => {
  const kinds = changesIn(commit).map(kindOf);
  return kinds.lastIndexOf('break') > kinds.lastIndexOf('fix');
};
const isSound = (commit: string) =>
  !isBroken(commit) && !holds(commit, 'bad') && !(holds(commit, 'x') && holds(commit, 'y'));

function model({ slots = 2, batch = 32 }) {
  const queue = emptyQueue('repo', 'branch');
  const tips = ['root'];
  const tip = () => tips.at(-1)!;
  const [passed, flaked, withdrawn] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const decided = new Map<string, string>();
  const bases = new Map<string, string>();
  const working: { job: Job; report: JobReport; mayLand?: boolean }[] = [];
  let serial = 0;

  function settle(decisions: Decisions = []) {
    for (const each of [decisions, undefined])
      for (const [submission, { kind }] of each ?? conclude(queue)) {
        expect(decided.has(submission.runId), 'decided twice').toBe(false);
        decided.set(submission.runId, kind);
        queue.submissions = queue.submissions.filter((other) => other !== submission);
      }
  }

  function stack(runIds: string[], onto: string) {
    let head = onto;
    const placements = runIds.map((id): [string, Placement] => {
      const { pushed } = queue.submissions.find(({ runId }) => runId === id)!;
      const landed = pushed.find((commit) => tips.some((each) => `${each} `.startsWith(`${commit} `)));
      if (landed) return [id, { kind: 'landed', commit: landed }];
      const unseen = (commit: string) => commit.slice(bases.get(id)!.length + 1);
      if (kindOf(id) === 'edit' && holds(unseen(head), 'edit'))
        return [id, head === onto ? { kind: 'conflict', files: ['file'] } : { kind: 'deferred' }];
      return [id, { kind: 'stacked', commit: (head = `${head} ${id}`) }];
    });
    return { placements, commit: head === onto ? undefined : head };
  }

  return {
    queue,
    tips,
    passed,
    decided,
    withdrawn,
    bases,
    working,
    checks: 0,
    arrive(kind: Kind, priority = 2, settings = 'same') {
      const id = `${kind}-${++serial}`;
      bases.set(id, tip());
      const terms = { label: 'dev', role: 'dev', settings, batch, retries: 1 };
      queue.submissions.push({
        ...terms,
        runId: id,
        beadId: id,
        priority,
        arrival: serial,
        base: tip(),
        stage: { kind: 'waiting' },
        passedOver: 0,
        pushed: [],
      });
      return id;
    },
    /** A flaky check fails a sound commit, but not twice running for one change: then it could not be told from a fault. */
    start(flaky = false) {
      const planned = working.length < slots && nextJob(queue, 'dev');
      if (!planned) return false;
      const job = { ...planned, id: `job${++serial}` };
      startJob(queue, job);
      const onto = job.onto ?? tip();
      const [first = ''] = job.runIds;
      const { placements, commit } =
        job.kind === 'stack'
          ? stack(job.runIds, onto)
          : { placements: [], commit: job.kind === 'own' ? `${bases.get(first)} ${first}` : onto };
      const victims = job.kind === 'tip' ? [onto] : job.runIds;
      const flakes = flaky && job.kind !== 'own' && victims.every((victim) => !flaked.has(victim));
      if (flakes) for (const victim of victims) flaked.add(victim);
      const check =
        commit === undefined ? undefined : { commit, passed: isSound(commit) && !flakes, output: '' };
      if (check) this.checks++;
      if (check?.passed) passed.add(check.commit);
      working.push({ job, report: { survey: { tip: tip() }, onto, placements, check } });
      return true;
    },
    /** Takes one job a step further. A crash loses it, either before or just after its push. */
    advance(which: number, crash?: 'before' | 'after') {
      const [worker] = working.splice(which % Math.max(working.length, 1), 1);
      if (!worker) return;
      const { report, mayLand } = worker;
      const job = queue.jobs.find(({ id }) => id === worker.job.id)!;
      const wins = Boolean(mayLand) && crash !== 'before' && tip() === report.survey.tip;
      if (wins) tips.push(report.check!.commit);
      queue.survey = { tip: tip() };
      if (crash) return settle(void endJob(queue, job));
      if (mayLand) return settle(applyLanding(queue, job, wins));
      const { land, decisions } = applyReport(queue, job, report);
      if (land) working.push({ ...worker, mayLand: true });
      settle(decisions);
    },
    commitToBase(kind: string) {
      tips.push(`${tip()} ${kind}-base${++serial}`);
      queue.survey = { tip: tip() };
      settle();
    },
    withdraw(which: number) {
      const submission = queue.submissions[which % queue.submissions.length];
      if (!submission || submission.maybeLanded) return;
      withdrawn.add(submission.runId);
      queue.submissions = queue.submissions.filter((other) => other !== submission);
    },
    drain(most: number) {
      for (let steps = 0; this.start() || working.length > 0; steps++) {
        expect(steps, 'steps until the queue is still').toBeLessThan(most);
        while (this.start());
        this.advance(0);
      }
    },
  };
}

const step = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.record({
      arrive: fc.constantFrom<Kind>('good', 'good', 'good', 'good', 'bad', 'x', 'y', 'edit', 'edit', 'fix'),
      priority: fc.nat(4),
      settings: fc.constantFrom('same', 'same', 'same', 'other'),
    }),
  },
  { weight: 6, arbitrary: fc.record({ start: fc.constantFrom(false, false, false, true) }) },
  {
    weight: 8,
    arbitrary: fc.record({
      advance: fc.nat(3),
      crash: fc.constantFrom(...Array(6).fill(undefined), 'before', 'after'),
    }),
  },
  { weight: 1, arbitrary: fc.record({ commit: fc.constantFrom('good', 'good', 'break') }) },
  { weight: 1, arbitrary: fc.record({ withdraw: fc.nat(9) }) },
);

test('through any arrivals, failures, conflicts and crashes, the right work lands once and the right work is blamed', async () => {
  const seen = new Set<string>();
  const shapes = fc.record({ slots: fc.integer({ min: 1, max: 4 }), batch: fc.constantFrom(1, 3, 32, 32) });
  const property = fc.property(shapes, fc.array(step, { maxLength: 150, size: 'max' }), (shape, steps) => {
    const world = model(shape);
    const { queue, tips, passed, decided, withdrawn, bases } = world;
    for (const each of steps) {
      if ('arrive' in each) world.arrive(each.arrive, each.priority, each.settings);
      else if ('start' in each) world.start(each.start);
      else if ('advance' in each) world.advance(each.advance, each.crash);
      else if ('commit' in each) world.commitToBase(each.commit);
      else world.withdraw(each.withdraw);
    }
    world.drain(20 * bases.size + 20);
    // Only a broken base may leave work in the queue, and mending it frees that work.
    if (queue.submissions.length > 0) {
      seen.add('kept');
      expect(isBroken(tips.at(-1)!)).toBe(true);
      world.commitToBase('fix');
      world.drain(20 * bases.size + 20);
    }
    expect(queue.submissions).toEqual([]);

    for (const tip of tips.slice(1))
      expect(/-base\d+$/.test(tip) || passed.has(tip), `${tip} passed`).toBe(true);
    const landed = changesIn(tips.at(-1)!);
    for (const [id, base] of bases) {
      const decision = decided.get(id);
      expect(landed.filter((change) => change === id).length, id).toBe(Number(decision === 'landed'));
      if (withdrawn.has(id)) continue;
      seen.add(decision ?? 'nothing');
      if (kindOf(id) === 'good' || kindOf(id) === 'fix') expect(decision, id).toBe('landed');
      if (decision === 'failed') expect(isSound(`${base} ${id}`), `${id} was blamed`).toBe(false);
      if (decision === 'failed-together')
        expect(holds(tips.at(-1)!, kindOf(id) === 'x' ? 'y' : 'x'), id).toBe(true);
      if (decision === 'conflict') expect(kindOf(id)).toBe('edit');
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 1500 });
  expect([...seen].sort()).toEqual(['conflict', 'failed', 'failed-together', 'kept', 'landed']);
});

test.each([1, 2])(
  'with %i slots, urgent work that never stops coming starves neither a low priority nor a verdict',
  (slots) => {
    const world = model({ slots, batch: 2 });
    const late = (['good', 'bad', 'x', 'y'] as const).map((kind) => world.arrive(kind, 4));
    for (let round = 0; round < 200; round++) {
      for (const kind of ['good', 'good'] as const) world.arrive(kind, 0);
      while (world.start());
      world.advance(0);
    }
    expect(late.map((id) => world.decided.get(id)).sort()).toEqual([
      'failed',
      'failed-together',
      'landed',
      'landed',
    ]);
  },
);

test('good work lands in order of priority and then arrival, in one check', () => {
  const world = model({});
  const [a, b, c] = [2, 0, 2].map((priority) => world.arrive('good', priority));
  world.drain(5);
  expect([world.tips, world.checks]).toEqual([['root', `root ${b} ${a} ${c}`], 1]);
});
