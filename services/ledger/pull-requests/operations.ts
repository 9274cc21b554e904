// The handlers of the operations on pull requests. The catalog says what each is for.
import { policyOf } from '../../../shared/config/policy.ts';
import type { PullFinding } from '../../../shared/domain/schemas/pull-requests.ts';
import { spendOf, sumOf } from '../../../shared/domain/spend.ts';
import type { Input, Output } from '../../../shared/protocol/catalog.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import type { Submission } from '../../../shared/store/merge-queues.ts';
import { PullRequests, type PullRequest } from '../../../shared/store/pull-requests.ts';
import { unique } from '../../../shared/support/lists.ts';
import { SECOND } from '../../../shared/support/time.ts';
import { changeOf } from '../landing/change-of.ts';
import { reconcileQueues } from '../landing/change-queue.ts';
import { noteOnRun } from '../landing/check-evidence.ts';
import { comment } from '../operations/comments.ts';
import { refreshView } from '../operations/locked-write.ts';
import { settleSealedRuns } from '../scheduling/finish.ts';
import type { WritableStore } from '../writable-store.ts';
import { applyFinding } from './findings.ts';
import { dueTasks, retryDelayMs } from './schedule.ts';

export async function startForgeJob(
  store: WritableStore,
  { jobId, role }: Input<'startForgeJob'>,
): Promise<Output<'startForgeJob'>> {
  const agentMap = await store.agentMap();
  if (!agentMap) return null;
  const next = (): ReturnType<typeof dueTasks>[number] | undefined =>
    dueTasks(store, agentMap).find(({ agent }) => agent.role === role);
  const first = next();
  if (!first) return null;
  // The bead is read again before its work goes out. If a person has changed it, the work is withdrawn.
  const ids = [first.pull.beadId];
  if (first.needs === 'push') await refreshView(store, { ids, threads: ids });
  reconcileQueues(store, agentMap);

  return store.db.durably(() => {
    const task = next();
    if (!task) return null;
    const { pull, submission, needs: kind, agent } = task;
    const { beadId, branch, pushed, link, sent } = pull;
    const { label, repoFrom } = agent;
    const job = { id: jobId, runId: submission?.runId };
    new PullRequests(store.db).save({ ...pull, label, repoFrom, role, job });
    store.mergeQueues.startLease(jobId);
    const delivery =
      kind === 'push' && submission?.stage.kind === 'delivering'
        ? {
            change: changeOf(store, submission),
            onto: submission.stage.onto,
            spend: sumOf(store.runs.usageOn(beadId).map(spendOf)),
          }
        : undefined;
    return { kind, beadId, policy: policyOf(agent), branch, pushed, link, sent, delivery };
  });
}

function pullOfJob({ db }: WritableStore, jobId: string): PullRequest | undefined {
  return new PullRequests(db).inHand().find(({ job }) => job?.id === jobId);
}

/** Undefined if the submission that the job was for has been withdrawn since. */
function submissionOf({ mergeQueues }: WritableStore, { beadId, job }: PullRequest): Submission | undefined {
  const submission = mergeQueues.submissionOf(beadId)?.submission;
  return submission?.runId === job?.runId ? submission : undefined;
}

/** Each request becomes a note on the bead, so that it is in every later prompt. Returns their keys. */
async function passOnRequests(
  store: WritableStore,
  { beadId: id }: PullRequest,
  finding: PullFinding,
  caller: Caller,
): Promise<string[]> {
  const requests = finding.kind === 'open' ? finding.requests : [];
  for (const { key, author, text } of requests)
    await comment(store, { id, text, kind: 'TELL' }, { ...caller, actor: author, request: `${id} ${key}` });
  return requests.map(({ key }) => key);
}

function endJob(
  { db, mergeQueues, events }: WritableStore,
  jobId: string,
  change: (pulls: PullRequests) => void,
): void {
  db.transaction(() => {
    change(new PullRequests(db));
    mergeQueues.endLease(jobId);
  });
  events.emit('landing');
}

export async function finishForgeJob(
  store: WritableStore,
  { jobId, report: { finding, ...found } }: Input<'finishForgeJob'>,
  caller: Caller,
): Promise<void> {
  const agentMap = await store.agentMap();
  const before = pullOfJob(store, jobId);
  if (!agentMap || !before) return;
  const { link = before.link, pushed = before.pushed } = found;
  const isPush = pushed?.runId !== before.pushed?.runId;
  if (isPush && pushed && submissionOf(store, before))
    noteOnRun(store, pushed.runId, `Pushed ${pushed.commit.slice(0, 12)} to ${link?.url ?? before.branch}`);

  const told = await passOnRequests(store, before, finding, caller);
  if (!pullOfJob(store, jobId)) return;
  const quietReads = isPush ? 1 : before.quietReads + 1;
  const sent = unique([...before.sent, ...told]);
  const read = { ...before, link, pushed, sent, quietReads, readAt: Date.now(), fault: undefined };
  const after = applyFinding(store, agentMap, read, finding, submissionOf(store, before));
  endJob(store, jobId, (pulls) => (after ? pulls.save(after) : pulls.drop(before.beadId)));
  await settleSealedRuns(store);
}

/** A fault of git or the forge is nobody's work, so it spends no attempt, and the job is tried again. */
export function abandonForgeJob(
  store: WritableStore,
  { jobId, fault: message, waitSeconds }: Input<'abandonForgeJob'>,
): void {
  endJob(store, jobId, (pulls) => {
    const pull = pullOfJob(store, jobId);
    if (!pull || message === undefined) return;
    const strikes = (pull.fault?.strikes ?? 0) + 1;
    const limited = waitSeconds !== undefined;
    const retryAt = Date.now() + Math.max(retryDelayMs(strikes), (waitSeconds ?? 0) * SECOND);
    pulls.save({ ...pull, fault: { message, strikes, retryAt, limited } });
  });
}
