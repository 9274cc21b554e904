// Decides what a free check slot does next. Pure, as is `job-results.ts`; docs/landing.md tells the whole story.
import type { CheckTerms } from '../../../shared/config/check-terms.ts';
import {
  awaitsReviewOrForge,
  stopsAfterCheck,
  tipVerdict,
  type Job,
  type MergeQueue,
  type Submission,
} from '../../../shared/store/merge-queues.ts';

/** A submission that this many jobs have overtaken goes first, the oldest of such before the others. */
const MAX_PASSED_OVER = 8;

export type JobPlan = Omit<Job, 'id'>;

/** Work that is likely to land goes first, and the search for whom to blame fills the slots that are left. */
const RANKS = { passed: 1, suspect: 2, waiting: 2, alone: 3, kept: 4, review: 4, delivering: 4 };

const byPriority = (a: Submission, b: Submission): number => a.priority - b.priority || a.arrival - b.arrival;

function byUrgency(a: Submission, b: Submission): number {
  const isOverdue = ({ passedOver, maybeLanded }: Submission): boolean =>
    Boolean(maybeLanded) || passedOver >= MAX_PASSED_OVER;
  if (isOverdue(a) && isOverdue(b)) return a.arrival - b.arrival;
  return (
    Number(isOverdue(b)) - Number(isOverdue(a)) ||
    RANKS[a.stage.kind] - RANKS[b.stage.kind] ||
    byPriority(a, b)
  );
}

/** No job can bring it further for now. */
export const waitsOnOthers = (submission: Submission): boolean =>
  submission.stage.kind === 'kept' || awaitsReviewOrForge(submission);

const ontoOf = ({ stage }: Submission): string | undefined =>
  stage.kind === 'alone' ? stage.onto : undefined;

/** The kind of job that tells more about the submission. */
function kindFor({ stage, retries }: Submission): Job['kind'] {
  if (stage.kind !== 'alone' || stage.failures <= retries) return 'stack';
  return stage.tipPassed ? 'own' : 'tip';
}

/** A check that is likely to pass is wasted unless it can land, so it waits for the lane. */
function needsLane(submission: Submission): boolean {
  const { stage, laneOnly } = submission;
  if (stopsAfterCheck(submission)) return false;
  return (
    stage.kind === 'waiting' || stage.kind === 'passed' || (stage.kind === 'suspect' && Boolean(laneOnly))
  );
}

function groupOf(submission: Submission): string {
  const { stage, runId, reverts } = submission;
  if (stage.kind === 'alone' || reverts || stopsAfterCheck(submission)) return runId;
  return stage.kind === 'suspect' ? stage.group : stage.kind;
}

function plan(
  { label, repoFrom, role, settings, retries }: CheckTerms,
  kind: Job['kind'],
  more: Partial<JobPlan> = {},
): JobPlan {
  return { label, repoFrom, role, settings, retries, kind, runIds: [], lane: false, ...more };
}

export function nextJob(queue: MergeQueue, role: string): JobPlan | undefined {
  const { jobs, submissions, watches } = queue;
  const tip = queue.survey?.tip;
  const busy = new Set(jobs.flatMap(({ runIds }) => runIds));
  const laneIsFree = !jobs.some(({ lane }) => lane);
  const isCheckingTip = (settings: string, onto?: string): boolean =>
    jobs.some(
      (job) => job.kind === 'tip' && job.settings === settings && (job.onto ?? tip) === (onto ?? tip),
    );

  // New runs are waiting for this one.
  const watch = watches.find(
    (each) => each.role === role && !tipVerdict(queue, each.settings) && !isCheckingTip(each.settings),
  );
  if (watch) return plan(watch, 'tip');

  const available = submissions
    .filter(
      (each) => !busy.has(each.runId) && !waitsOnOthers(each) && !each.behind && !each.awaitsSalvageSince,
    )
    .filter((each) =>
      kindFor(each) === 'tip' ? !isCheckingTip(each.settings, ontoOf(each)) : laneIsFree || !needsLane(each),
    )
    .sort(byPriority);
  const [first] = available.filter((each) => each.role === role).sort(byUrgency);
  if (!first) return undefined;

  const kind = kindFor(first);
  if (kind === 'tip') return plan(first, kind, { onto: ontoOf(first) });
  const others = available.filter(
    (each) => each !== first && each.settings === first.settings && groupOf(each) === groupOf(first),
  );
  const batch = [first, ...others.slice(0, first.batch - 1)].sort(byPriority);
  return plan(first, kind, {
    runIds: batch.map(({ runId }) => runId),
    lane: laneIsFree && first.stage.kind !== 'alone' && !stopsAfterCheck(first),
    onto: ontoOf(first),
    group: first.stage.kind === 'suspect' ? first.stage.group : undefined,
  });
}

export function startJob(queue: MergeQueue, job: Job): void {
  queue.jobs.push(job);
  const served = (each: Submission): boolean =>
    job.runIds.includes(each.runId) ||
    (job.kind === 'tip' && kindFor(each) === 'tip' && ontoOf(each) === job.onto);
  if (job.kind === 'follow') return;
  for (const each of queue.submissions)
    each.passedOver = served(each) || waitsOnOthers(each) ? 0 : each.passedOver + 1;
}
