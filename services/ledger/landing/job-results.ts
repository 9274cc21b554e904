// What follows from a job's result. These change nothing but the queue that they are given, and do no I/O.
import type { CheckResult, JobReport, Placement } from '../../../shared/domain/schemas/landing.ts';
import {
  stageAfterPass,
  stopsAfterCheck,
  tipVerdict,
  verdictOn,
  type Job,
  type MergeQueue,
  type Submission,
  type Verdict,
} from '../../../shared/store/merge-queues.ts';

const MAX_VERDICTS = 50;

/** Why a submission leaves the queue. */
export type Decision =
  | { kind: 'landed'; commit: string }
  /** It fails on a tip that passes, and has passed nowhere. Only this is its agent's fault. */
  | { kind: 'failed' }
  /** It passes on the commit that it started from, and fails with what has landed since. */
  | { kind: 'failed-together' }
  | { kind: 'conflict'; files: string[] }
  | { kind: 'missing' };

export type Decisions = [submission: Submission, decision: Decision][];

function membersOf(queue: MergeQueue, job: Job): Submission[] {
  return job.runIds.flatMap((runId) => queue.submissions.find((each) => each.runId === runId) ?? []);
}

export function endJob(queue: MergeQueue, job: Job): void {
  queue.jobs = queue.jobs.filter(({ id }) => id !== job.id);
}

/** Whether this very commit has failed the same check before, which makes a pass a flaky one. */
export function hasFailedBefore(queue: MergeQueue, { settings }: Job, commit: string): boolean {
  return Boolean(verdictOn(queue, commit, settings)?.failures);
}

function recordVerdict(queue: MergeQueue, job: Job, { commit, passed, summary, output }: CheckResult): void {
  const { settings } = job;
  const earlier = verdictOn(queue, commit, settings);
  const failures = passed ? 0 : (earlier?.failures ?? 0) + 1;
  const result = passed ? 'green' : job.kind === 'tip' && failures > job.retries ? 'red' : 'failed';
  const verdict: Verdict = { commit, settings, result, failures };
  if (result === 'red') verdict.output = `${summary}:\n${output}`;
  const others = queue.verdicts.filter((each) => each !== earlier);
  const old = others.slice(0, -MAX_VERDICTS).filter((each) => each.commit === queue.survey?.tip);
  queue.verdicts = [...old, ...others.slice(-MAX_VERDICTS), verdict];
}

function split(members: Submission[], name: string): void {
  members.forEach((each, index) => {
    each.stage = { kind: 'suspect', group: name + (index < Math.floor(members.length / 2) ? 'a' : 'b') };
  });
}

/** One half of a failed batch has passed, so the fault is in the other, which is split without a check of its own. */
function splitOtherHalf(queue: MergeQueue, group: string): void {
  const other = group.slice(0, -1) + (group.endsWith('a') ? 'b' : 'a');
  if (queue.jobs.some((job) => job.group === other)) return;
  const members = queue.submissions.filter(({ stage }) => stage.kind === 'suspect' && stage.group === other);
  if (members.length > 1) split(members, other);
}

/** A pass shows that the check itself works, which is what a submission that failed alone has to know. */
function noteCheckWorks(queue: MergeQueue, job: Job, commit: string): void {
  for (const { stage, settings, retries } of queue.submissions) {
    if (stage.kind !== 'alone' || settings !== job.settings || stage.failures <= retries) continue;
    if (stage.ontoWasGreen || stage.onto === commit) stage.tipPassed = true;
  }
}

/** The branch no longer holds the tip that these failed on, so their failures there count for nothing. */
function forgetFailuresOn(queue: MergeQueue, onto: string): void {
  for (const each of queue.submissions)
    if (each.stage.kind === 'alone' && each.stage.onto === onto) each.stage = { kind: 'alone', failures: 0 };
}

function noteStackFailed(
  queue: MergeQueue,
  job: Job,
  stacked: Submission[],
  onto: string,
  size: number,
): void {
  const [only] = stacked;
  if (size > 1 || !only) {
    // Some of these passed in separate checks, and fail together. Each half is then checked only where it can
    // land, or both would pass again.
    for (const each of stacked) each.laneOnly ||= each.stage.kind === 'passed';
    return split(stacked, job.id);
  }
  const failures = (only.stage.kind === 'alone' ? only.stage.failures : 0) + 1;
  const ontoWasGreen = verdictOn(queue, onto, job.settings)?.result === 'green';
  only.stage = { kind: 'alone', failures, onto, ontoWasGreen };
}

function place(submission: Submission, placement: Placement): Decisions {
  submission.maybeLanded = undefined;
  if (placement.kind === 'stacked') {
    submission.empty = placement.empty;
    return [];
  }
  if (placement.kind !== 'deferred' && placement.kind !== 'protected') return [[submission, placement]];
  // An earlier approval may have been a role's, which is not enough for these.
  if (placement.kind === 'protected')
    Object.assign(submission, { protectedFiles: placement.files, approved: false });
  submission.stage = { kind: 'waiting' };
  return [];
}

/** For a passed stack that may not land. It has several members only if the map changed during its check. */
function stopAfterPass(stacked: Submission[], size: number, commit: string, onto: string): Decisions {
  // There is nothing to approve, and no branch to move.
  if (commit === onto) return stacked.map((each) => [each, { kind: 'landed', commit }]);
  for (const each of stacked)
    each.stage = size === 1 ? stageAfterPass(each, { commit, onto }) : { kind: 'waiting' };
  return [];
}

/**
 * Takes in what a job found. If `land` is set, the job keeps the lane until `applyLanding`; otherwise it has ended.
 * The caller removes each decided submission from the queue.
 */
export function applyReport(
  queue: MergeQueue,
  job: Job,
  report: JobReport,
): { land: boolean; decisions: Decisions } {
  const { check, survey, onto } = report;
  const placements = new Map(report.placements);
  const members = membersOf(queue, job);
  const decisions = members.flatMap((each) => {
    const placement = placements.get(each.runId);
    return placement ? place(each, placement) : [];
  });
  const stacked = members.filter(({ runId }) => placements.get(runId)?.kind === 'stacked');
  // More than `stacked` if some were withdrawn during the check.
  const size = [...placements.values()].filter(({ kind }) => kind === 'stacked').length;
  endJob(queue, job);
  if (job.onto && job.onto !== onto) forgetFailuresOn(queue, job.onto);
  if (!check) return { land: false, decisions };

  if (job.kind === 'own') {
    for (const { stage } of members)
      if (stage.kind === 'alone') stage.own = check.passed ? 'passed' : 'failed';
    return { land: false, decisions };
  }
  // An empty change that fails may fail for reasons of its bead, so only a `tip` job condemns the tip.
  if (check.passed || job.kind === 'tip' || check.commit !== onto) recordVerdict(queue, job, check);
  if (job.kind === 'stack' && !check.passed) noteStackFailed(queue, job, stacked, onto, size);
  // Safeguard: check
  if (!check.passed) return { land: false, decisions };

  for (const each of stacked) each.stage = { kind: 'passed' };
  if (!check.reused) noteCheckWorks(queue, job, check.commit);
  if (job.group) splitOtherHalf(queue, job.group);
  // Safeguard: approval
  if (stacked.some(stopsAfterCheck))
    return { land: false, decisions: [...decisions, ...stopAfterPass(stacked, size, check.commit, onto)] };
  const isWhole = stacked.length > 0 && stacked.length === size;
  const land = isWhole && onto === survey.tip && !queue.jobs.some(({ lane }) => lane);
  if (!land) return { land, decisions };

  queue.jobs.push({ ...job, lane: true, runIds: stacked.map(({ runId }) => runId) });
  for (const each of stacked) {
    const placement = placements.get(each.runId);
    if (placement?.kind === 'stacked') each.pushed.push(placement.commit);
    each.maybeLanded = true;
  }
  return { land, decisions };
}

/** Ends a job that was told to land. If someone else moved the branch first, nobody is to blame. */
export function applyLanding(queue: MergeQueue, job: Job, landed: boolean): Decisions {
  endJob(queue, job);
  const members = membersOf(queue, job);
  for (const each of members) each.maybeLanded = undefined;
  // Safeguard: landing
  if (!landed) return [];
  return members.map((each) => [each, { kind: 'landed', commit: each.pushed.at(-1) ?? '' }]);
}

/** Draws the conclusions that need no further check. Call it after every change of the queue. */
export function conclude(queue: MergeQueue): Decisions {
  const busy = new Set(queue.jobs.flatMap(({ runIds }) => runIds));
  queue.watches = queue.watches.filter(({ settings }) => tipVerdict(queue, settings)?.result !== 'green');
  return queue.submissions.flatMap((each): Decisions => {
    const { stage, settings, retries, base } = each;
    const redTip = tipVerdict(queue, settings)?.result === 'red' ? queue.survey?.tip : undefined;
    if (stage.kind === 'kept' && stage.onto !== redTip) each.stage = { kind: 'waiting' };
    if (stage.kind !== 'alone' || stage.failures <= retries || busy.has(each.runId)) return [];
    if (verdictOn(queue, stage.onto, settings)?.result === 'red') {
      each.stage =
        redTip !== undefined && stage.onto === redTip ? { kind: 'kept', onto: redTip } : { kind: 'waiting' };
      return [];
    }
    if (!stage.tipPassed) return [];
    if (stage.own === 'passed') return [[each, { kind: 'failed-together' }]];
    return stage.own === 'failed' || base === undefined || base === stage.onto
      ? [[each, { kind: 'failed' }]]
      : [];
  });
}
