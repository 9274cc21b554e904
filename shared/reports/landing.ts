// The merge queues, as `status`, the API and the dashboard show them.
import { awaitsReviewOrForge, type MergeQueue, type Submission } from '../store/merge-queues.ts';
import type { Store } from '../store/store.ts';
import { withoutCredentials } from '../support/text.ts';
import { iso } from '../support/time.ts';
import type { QueuedBead, QueueStatus } from './landing-schemas.ts';

export function queuedStateOf(
  { jobs }: MergeQueue,
  { runId, stage, behind, maybeLanded }: Submission,
): QueuedBead['state'] {
  if (maybeLanded) return 'landing';
  if (
    stage.kind === 'kept' ||
    stage.kind === 'suspect' ||
    stage.kind === 'review' ||
    stage.kind === 'delivering'
  )
    return stage.kind;
  if (stage.kind === 'alone' && stage.failures > 0) return 'doubted';
  if (jobs.some(({ runIds }) => runIds.includes(runId))) return 'checking';
  return behind ? 'behind' : 'waiting';
}

export function inOrder({ submissions }: MergeQueue): Submission[] {
  return submissions.toSorted((a, b) => a.priority - b.priority || a.arrival - b.arrival);
}

export function queuedBeads({ mergeQueues, view, runs }: Store): QueuedBead[] {
  return mergeQueues.all().flatMap((queue) =>
    inOrder(queue).map((submission) => {
      const { beadId, runId } = submission;
      const [title, submittedAt] = [view.bead(beadId)?.title ?? '', runs.get(runId)?.finishedAt ?? ''];
      return {
        beadId,
        title,
        runId,
        branch: queue.branch,
        state: queuedStateOf(queue, submission),
        submittedAt,
      };
    }),
  );
}

/** What the tip's check printed, if that is red. */
export function redTipOutput({ verdicts, survey }: MergeQueue): string | undefined {
  return verdicts.find(({ commit, result }) => commit === survey?.tip && result === 'red')?.output;
}

export function queueStatusOf(queue: MergeQueue): QueueStatus {
  const { repo, branch, survey, surveyedAt, verdicts, submissions, jobs, fault } = queue;
  const red = redTipOutput(queue);
  const isGreen = verdicts.some(({ commit, result }) => commit === survey?.tip && result === 'green');
  const base = survey?.base;
  return {
    repo: withoutCredentials(repo),
    branch,
    base: base && { name: base.name, ahead: base.ahead, behind: base.behind },
    seenAt: surveyedAt === undefined ? undefined : iso(surveyedAt),
    tip: red ? 'red' : isGreen ? 'green' : 'unchecked',
    problem:
      base?.problem?.message ?? fault?.message ?? (red && `${branch} fails its check by itself. ${red}`),
    submissions: submissions.filter((each) => !awaitsReviewOrForge(each)).length,
    checking: jobs.flatMap(({ runIds }) => runIds).length,
    kept: submissions.filter(({ stage }) => stage.kind === 'kept').length,
  };
}

export function landingStatus({ mergeQueues }: Store): QueueStatus[] {
  return mergeQueues.all().map(queueStatusOf);
}
