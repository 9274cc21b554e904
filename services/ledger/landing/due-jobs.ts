// Which job each role's check slots have to do now, over all the queues.
import type { AgentMap } from '../../../shared/config/agent-map.ts';
import { checkTermsOf, landsOn } from '../../../shared/config/check-terms.ts';
import type { MergeQueue } from '../../../shared/store/merge-queues.ts';
import type { Store } from '../../../shared/store/store.ts';
import { MINUTE, SECOND } from '../../../shared/support/time.ts';
import { nextJob, type JobPlan } from './next-job.ts';

/** Git has failed this often in a row when the role pauses. The tries before that take about 8 s. */
export const STRIKES_TO_PAUSE = 5;

/** How often the branch follows `base` when no run or check does it, and when work waits for a person to mend something. */
const FOLLOW_MS = MINUTE;
const FOLLOW_WHILE_STUCK_MS = 10 * SECOND;

export function dueJob(
  agentMap: AgentMap,
  queue: MergeQueue,
  role: string,
  now = Date.now(),
): JobPlan | undefined {
  const { fault, survey, surveyedAt = -Infinity, jobs, watches } = queue;
  if (fault && fault.retryAt > now) return undefined;
  const problem = survey?.base?.problem;
  const planned = problem ? undefined : nextJob(queue, role);
  if (planned || jobs.length > 0) return planned;
  const agent = agentMap.roles.get(role)?.find((each) => landsOn(each, queue));
  const isStale = now - surveyedAt > (problem || watches.length > 0 ? FOLLOW_WHILE_STUCK_MS : FOLLOW_MS);
  return agent && isStale ? { ...checkTermsOf(agent), kind: 'follow', runIds: [], lane: false } : undefined;
}

/** The roles that have a job to do, each with a number that changes whenever it may be another job. */
export function rolesWithJobs(
  { mergeQueues }: Store,
  agentMap: AgentMap,
): { role: string; version: number }[] {
  const queues = mergeQueues.all();
  const version = queues.reduce((sum, queue) => sum + queue.version, 0);
  return agentMap.workerRoles
    .filter((role) => queues.some((queue) => dueJob(agentMap, queue, role)))
    .map((role) => ({ role, version }));
}

/** Whether a queue will move without a person. The periodic look at `base` does not count, or no drain would end. */
export function isLanding({ mergeQueues }: Store, agentMap: AgentMap): boolean {
  return mergeQueues.all().some((queue) => {
    const { jobs, submissions, fault, surveyedAt } = queue;
    if (jobs.length > 0 || submissions.some(({ awaitsSalvageSince }) => awaitsSalvageSince)) return true;
    if (fault && fault.strikes >= STRIKES_TO_PAUSE && fault.retryAt > Date.now()) return false;
    const due = agentMap.workerRoles.flatMap((role) => dueJob(agentMap, queue, role, Infinity) ?? []);
    return due.some(({ kind }) => kind !== 'follow' || surveyedAt === undefined);
  });
}

/** Has a worker look at the branch at once, since a person may have mended what stopped it. */
export function lookAgain(queue: MergeQueue): void {
  queue.surveyedAt = undefined;
  queue.fault = undefined;
}

/** For the start of a fleet. */
export function lookAgainAtAll({ db, mergeQueues }: Store): void {
  db.transaction(() => {
    for (const queue of mergeQueues.all()) {
      lookAgain(queue);
      mergeQueues.save(queue);
    }
  });
}
