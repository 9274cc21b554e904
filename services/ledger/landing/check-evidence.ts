// Each check's output joins the evidence of every submission that it bears on.
import { CHECK_LOG, traceEvent, type Run } from '../../../shared/domain/run.ts';
import type { JobReport } from '../../../shared/domain/schemas/landing.ts';
import type { Job, MergeQueue, Submission } from '../../../shared/store/merge-queues.ts';
import type { Store } from '../../../shared/store/store.ts';
import { hasFailedBefore } from './job-results.ts';

const QUOTED_OF_OUTPUT = 3000;

type Landing = NonNullable<Run['landing']>;

export const endOf = (output: string): string => output.slice(-QUOTED_OF_OUTPUT).trim();

/** What the queue learns of a run is kept beside it, until the record that ends its landing seals it. */
export function noteOnRun(
  { runs }: Store,
  runId: string,
  message: string,
  more?: (earlier: Landing) => Partial<Landing>,
): void {
  const run = runs.require(runId);
  const earlier = run.landing ?? { trace: [], logs: [] };
  const trace = [...earlier.trace, traceEvent('trace', message)];
  runs.save({ ...run, landing: { ...earlier, trace, ...more?.(earlier) } });
}

function coveredBy(queue: MergeQueue, job: Job, { placements, onto }: JobReport): Submission[] {
  const stacked = new Set(placements.flatMap(([runId, { kind }]) => (kind === 'stacked' ? runId : [])));
  return queue.submissions.filter(({ runId, stage, settings }) => {
    if (job.kind === 'tip') return settings === job.settings && stage.kind === 'alone' && stage.onto === onto;
    return job.kind === 'own' ? job.runIds.includes(runId) : stacked.has(runId);
  });
}

function subjectOf({ kind }: Job, { branch }: MergeQueue, covered: number): string {
  if (kind === 'tip') return `on ${branch} without this work`;
  if (kind === 'own') return `on this work's own commit`;
  return `with this work ${covered > 1 ? `and ${covered - 1} more ` : ''}on ${branch}`;
}

/** Pins work that a worker had to look for, so that what is checked and approved is also what lands. */
export function keepPlacements(
  { runs }: Store,
  { runIds }: Job,
  { placements, landedSince }: JobReport,
): void {
  for (const [runId, placement] of placements)
    if (placement.kind === 'stacked' && placement.work)
      runs.save({ ...runs.require(runId), work: placement.work });
  const run = landedSince && runs.get(runIds[0] ?? '');
  if (run?.outcome === 'submitted')
    runs.save({ ...run, landing: { trace: [], logs: [], ...run.landing, landedSince } });
}

/** Call it before the report is applied, while the queue still knows what had failed. */
export function keepCheck(store: Store, queue: MergeQueue, job: Job, report: JobReport): void {
  const { check } = report;
  if (!check?.summary) return;
  const { summary, passed, commit, output } = check;
  const covered = coveredBy(queue, job, report);
  const flaky = passed && hasFailedBefore(queue, job, commit);
  if (flaky)
    store.eventLog.append({
      type: 'flaky',
      branch: queue.branch,
      commit,
      beadIds: covered.map(({ beadId }) => beadId),
    });
  if (covered.length === 0) return;

  const log = store.evidence.keep('', Buffer.from(output));
  const message = `${summary} ${subjectOf(job, queue, covered.length)}${flaky ? '. The same commit had failed it, so the check is flaky' : ''}`;
  for (const { runId } of covered) {
    noteOnRun(store, runId, message, ({ logs }) => ({
      logs: [...logs, { ...log, name: job.kind }],
      ...(job.kind === 'stack' && !passed && { failure: { summary, output: endOf(output) } }),
      ...(job.kind === 'stack' && { check: { passed, summary, output: endOf(output) } }),
      ...(flaky && { flaky }),
    }));
  }
}

/** The last check with the work on the merge branch is `verify.log`. The others are numbered in their order. */
export function namedLogs(landing: Landing | undefined): Run['artifacts'] {
  const logs = landing?.logs ?? [];
  const last = logs.findLastIndex(({ name }) => name === 'stack');
  return logs.map((log, index) => ({
    ...log,
    name: index === last ? CHECK_LOG : `verify-${index + 1}-${log.name}.log`,
  }));
}
