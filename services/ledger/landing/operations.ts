// The handlers of the merge queue's operations. The catalog says what each is for.
import { isDeepStrictEqual } from 'node:util';
import type { AgentMap } from '../../../shared/config/agent-map.ts';
import { lands, type LandingAgent } from '../../../shared/config/check-terms.ts';
import { agentOfClaim, policyOf } from '../../../shared/config/policy.ts';
import type { Following, Survey } from '../../../shared/domain/schemas/landing.ts';
import type { Input, Output } from '../../../shared/protocol/catalog.ts';
import type { Job, MergeQueue, Submission } from '../../../shared/store/merge-queues.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { SECOND } from '../../../shared/support/time.ts';
import { refreshView } from '../operations/locked-write.ts';
import { ownFilesIn } from '../review/own-files.ts';
import { settleSealedRuns } from '../scheduling/finish.ts';
import type { WritableStore } from '../writable-store.ts';
import { changeOf } from './change-of.ts';
import { changeQueue, reconcileQueues, withdrawUnlanded, type Leave } from './change-queue.ts';
import { endOf, keepCheck, keepPlacements } from './check-evidence.ts';
import { dueJob, STRIKES_TO_PAUSE } from './due-jobs.ts';
import { applyLanding, applyReport, endJob, type Decisions } from './job-results.ts';
import { startJob } from './next-job.ts';
import { watchUnverifiedTip } from './red-tip.ts';
import { requireMap } from './require-map.ts';

const FIRST_RETRY_MS = SECOND / 2;
const RETRY_WHILE_PAUSED_MS = 30 * SECOND;
const BASES_KEPT = 20;

function withBaseSeen(following: Following, { name, commit }: Input<'recordBase'>['base']): Following {
  const others = following.seen?.filter((each) => each.name === name && each.commit !== commit) ?? [];
  return { ...following, seen: [...others, { name, commit }].slice(-BASES_KEPT) };
}

function takeSurvey({ roles }: WritableStore, agentMap: AgentMap, queue: MergeQueue, survey: Survey): void {
  const { base } = survey;
  const mended = [base?.problem ? undefined : queue.survey?.base?.problem?.message];
  for (const role of agentMap.roles.keys()) roles.recover(role, ({ reason }) => mended.includes(reason));
  Object.assign(queue, { survey, surveyedAt: Date.now() });
  if (base && !base.problem)
    queue.following = { ...withBaseSeen(queue.following, base), accepted: base.name };
}

/** Only a job that has come to its end shows that git works. */
function clearFault({ roles }: WritableStore, agentMap: AgentMap, queue: MergeQueue): void {
  for (const role of agentMap.roles.keys())
    roles.recover(role, ({ reason }) => reason === queue.fault?.message);
  queue.fault = undefined;
}

function queueOfJob({ mergeQueues }: WritableStore, jobId: string): MergeQueue | undefined {
  return mergeQueues.all().find(({ jobs }) => jobs.some(({ id }) => id === jobId));
}

/** Changes the queue of a live job, and then carries the outcomes that were decided to the ledger. */
async function withJob<T>(
  store: WritableStore,
  jobId: string,
  change: (
    queue: MergeQueue,
    job: Job,
    decide: (decisions: Decisions) => void,
    agentMap: AgentMap,
    leave: Leave,
  ) => T,
): Promise<T> {
  const agentMap = await requireMap(store);
  const gone = new RouseError(
    'superseded',
    `The landing job ${jobId} has ended, so it can change nothing more.`,
  );
  const found = queueOfJob(store, jobId);
  if (!found) throw gone;
  const result = changeQueue(store, agentMap, found, (queue, decide, leave) => {
    const job = queue.jobs.find(({ id }) => id === jobId);
    if (!job) throw gone;
    const answer = change(queue, job, decide, agentMap, leave);
    if (!queue.jobs.some(({ id }) => id === jobId)) store.mergeQueues.endLease(jobId);
    return answer;
  });
  await settleSealedRuns(store);
  return result;
}

export function recordWork({ db, runs }: WritableStore, { runId, work }: Input<'recordWork'>): void {
  // Only the commit must be on the disk before it is pushed. What is added to its description can wait.
  const isNew = runs.requireLive(runId).work?.commit !== work.commit;
  db[isNew ? 'durably' : 'transaction'](() => runs.amend(runId, { work }));
}

export async function recordBase(
  store: WritableStore,
  { base, ...entry }: Input<'recordBase'>,
): Promise<Output<'recordBase'>> {
  const agent = agentOfClaim(await requireMap(store), entry);
  if (!lands(agent)) return {};
  return store.db.transaction(() => {
    const queue = store.mergeQueues.get(agent.repo, agent.merge);
    const following = withBaseSeen(queue.following, base);
    if (!isDeepStrictEqual(following, queue.following)) store.mergeQueues.save({ ...queue, following });
    return following;
  });
}

export async function recordSurvey(
  store: WritableStore,
  { runId, survey }: Input<'recordSurvey'>,
): Promise<void> {
  const agentMap = await requireMap(store);
  const { claim } = store.runs.requireLive(runId);
  const agent = claim && agentOfClaim(agentMap, claim);
  if (!lands(agent)) return;
  const known = store.mergeQueues.get(agent.repo, agent.merge);
  if (JSON.stringify(known.survey) === JSON.stringify(survey)) return;
  changeQueue(store, agentMap, known, (queue) => {
    // While a job moves the branch, its own report is the one that cannot be out of date.
    if (queue.submissions.some(({ maybeLanded }) => maybeLanded) && !survey.base?.problem) return;
    takeSurvey(store, agentMap, queue, survey);
    watchUnverifiedTip(store, queue, agent);
  });
}

export async function startLandingJob(
  store: WritableStore,
  { jobId, role }: Input<'startLandingJob'>,
): Promise<Output<'startLandingJob'>> {
  const agentMap = await requireMap(store);
  reconcileQueues(store, agentMap);
  const [found] = store.mergeQueues
    .all()
    .filter((queue) => dueJob(agentMap, queue, role))
    .sort((a, b) => a.jobs.length - b.jobs.length || (a.surveyedAt ?? 0) - (b.surveyedAt ?? 0));
  if (!found) return null;
  return changeQueue(store, agentMap, found, (queue) => {
    const planned = dueJob(agentMap, queue, role);
    const agent = planned && (agentOfClaim(agentMap, planned) as LandingAgent | undefined);
    if (!planned || !agent) return null;
    startJob(queue, { ...planned, id: jobId, knownTip: queue.survey?.tip });
    store.mergeQueues.startLease(jobId);
    const changes = planned.runIds.map((runId) =>
      changeOf(store, queue.submissions.find((each) => each.runId === runId) as Submission),
    );
    // A check that needs a bead's id can judge the tip only by a bead whose work is there.
    const beadId = agent.batch === 1 ? (changes[0]?.beadId ?? queue.lastLanded[planned.settings]) : undefined;
    return {
      kind: planned.kind,
      policy: policyOf(agent),
      onto: planned.onto,
      changes,
      green: queue.verdicts.flatMap(({ result, settings, commit }) =>
        result === 'green' && settings === planned.settings ? commit : [],
      ),
      ownFiles: ownFilesIn(agentMap, agent.repo),
      beadId,
    };
  });
}

export async function reportLandingJob(
  store: WritableStore,
  { jobId, report }: Input<'reportLandingJob'>,
): Promise<Output<'reportLandingJob'>> {
  const { check } = report;
  if (check?.passed) {
    // The beads are read again just before the branch moves. Any that a person has changed is withdrawn.
    const stacked = new Set(report.placements.map(([runId]) => runId));
    const ids =
      queueOfJob(store, jobId)?.submissions.flatMap(({ runId, beadId }) =>
        stacked.has(runId) ? beadId : [],
      ) ?? [];
    if (ids.length > 0) await refreshView(store, { ids, threads: ids });
  }
  return withJob(store, jobId, (queue, job, decide, agentMap, leave) => {
    // The survey was made before the check, so a tip that the queue has learnt of since may be newer.
    if ([job.knownTip, report.survey.tip].includes(queue.survey?.tip))
      takeSurvey(store, agentMap, queue, report.survey);
    else queue.surveyedAt = undefined;
    withdrawUnlanded(store, agentMap, queue, report, leave);
    keepPlacements(store, job, report);
    keepCheck(store, queue, job, report);
    const { land, decisions } = applyReport(queue, job, {
      ...report,
      check: check && { ...check, output: endOf(check.output) },
    });
    if (!land) clearFault(store, agentMap, queue);
    decide(decisions);
    return { land };
  });
}

export function finishLanding(
  store: WritableStore,
  { jobId, landed, survey }: Input<'finishLanding'>,
): Promise<void> {
  return withJob(store, jobId, (queue, job, decide, agentMap) => {
    if (landed) takeSurvey(store, agentMap, queue, survey);
    else queue.surveyedAt = undefined;
    clearFault(store, agentMap, queue);
    decide(applyLanding(queue, job, landed));
  });
}

/** A git fault is nobody's work, so it spends no attempt: the job is tried again, and in the end the role pauses. */
export async function abandonLandingJob(
  store: WritableStore,
  { jobId, fault: message }: Input<'abandonLandingJob'>,
): Promise<void> {
  if (!queueOfJob(store, jobId)) return store.mergeQueues.endLease(jobId);
  await withJob(store, jobId, (queue, job) => {
    endJob(queue, job);
    if (message === undefined) return;
    const strikes = (queue.fault?.strikes ?? 0) + 1;
    const pauses = strikes >= STRIKES_TO_PAUSE;
    queue.fault = {
      message,
      strikes,
      retryAt: Date.now() + (pauses ? RETRY_WHILE_PAUSED_MS : FIRST_RETRY_MS * 2 ** (strikes - 1)),
    };
    if (job.kind === 'follow') queue.surveyedAt = Date.now();
    else if (pauses) store.roles.fault(job.role, { class: 'environment_blocker', message, pause: {} });
  });
}
