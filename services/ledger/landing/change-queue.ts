// Every change of a merge queue goes through here, in one transaction with all that follows from it.
import type { AgentMap } from '../../../shared/config/agent-map.ts';
import { checkTermsOf, landsOn } from '../../../shared/config/check-terms.ts';
import { agentOfClaim } from '../../../shared/config/policy.ts';
import type { BeadRun } from '../../../shared/domain/run.ts';
import type { JobReport } from '../../../shared/domain/schemas/landing.ts';
import { ageOf, leaseClock } from '../../../shared/store/lease-clock.ts';
import {
  awaitsReviewOrForge,
  needsApproval,
  stageAfterPass,
  type MergeQueue,
  type Submission,
} from '../../../shared/store/merge-queues.ts';
import { passesGates } from '../../../shared/store/startable.ts';
import { MINUTE } from '../../../shared/support/time.ts';
import { askForReviews } from '../review/ask.ts';
import { conclusionOfRevert, revertObstacle } from '../review/revert-outcome.ts';
import { beadAfterRun } from '../scheduling/bead-after-run.ts';
import { pendingOutcomeOf, type Conclusion } from '../scheduling/outcome.ts';
import { logPauseChanges } from '../scheduling/pause-events.ts';
import { sealLanding } from '../scheduling/seal.ts';
import type { WritableStore } from '../writable-store.ts';
import { noteOnRun } from './check-evidence.ts';
import { holdBehindResolvers } from './conflict-turns.ts';
import { conclusionOf, returned, secondTryOnRedTip } from './endings.ts';
import { conclude, type Decision, type Decisions } from './job-results.ts';
import { beadsForSecondTry, redPauses, renewWatches, tipGates } from './red-tip.ts';

/** How long a commit that never reached the repository is given to be salvaged from its workspace. */
const SALVAGE_WAIT_MS = MINUTE;

const runOf = ({ runs }: WritableStore, { runId }: Submission): BeadRun => runs.require(runId) as BeadRun;

/** Why a submission may no longer land, if it may not. It reads the view, which the caller may have refreshed. */
function withdrawalOf(
  store: WritableStore,
  agentMap: AgentMap,
  queue: MergeQueue,
  submission: Submission,
): string | undefined {
  if (!landsOn(agentOfClaim(agentMap, submission), queue))
    return `The map no longer sends the work of '${submission.label}' to ${queue.branch}.`;
  const run = runOf(store, submission);
  if (run.reverts) return revertObstacle(store, run);
  const bead = beadAfterRun(store, agentMap, run);
  if (bead.unseen)
    return 'There was news on the bead before its work had landed. Take it in, then close again.';
  return pendingOutcomeOf(run, bead) ? undefined : 'The bead changed before its work had landed.';
}

/** Brings what the queue has copied from the map and from beads up to date. */
function refreshSubmissions(store: WritableStore, agentMap: AgentMap, queue: MergeQueue): void {
  for (const each of queue.submissions) {
    const agent = agentOfClaim(agentMap, each);
    const terms = agent && checkTermsOf(agent);
    if (terms && terms.settings !== each.settings && !awaitsReviewOrForge(each))
      each.stage = { kind: 'waiting' };
    Object.assign(each, terms, { priority: store.view.bead(each.beadId)?.priority ?? each.priority });
    if (each.stage.kind === 'review' && !needsApproval(each)) each.stage = stageAfterPass(each, each.stage);
    if (
      each.awaitsSalvageSince &&
      (ageOf(each.awaitsSalvageSince) > SALVAGE_WAIT_MS || runOf(store, each).state === 'cleaned')
    )
      each.awaitsSalvageSince = 0;
  }
}

/** Works out again what waits for what. `queue` need not have been saved. */
function refreshWaits(store: WritableStore, agentMap: AgentMap, queue: MergeQueue): void {
  renewWatches(agentMap, queue);
  const queues = [...store.mergeQueues.besides(queue), queue];
  holdBehindResolvers(store, queue, queues, (beadId) => {
    const bead = store.view.bead(beadId);
    if (bead?.status !== 'open') return false;
    const [pauses, gates] = [store.roles.pauses(agentMap), tipGates(store, agentMap, queues)];
    return agentMap
      .route(bead)
      .every((agent) => pauses.has(agent.role) || !passesGates(gates, agent, beadId));
  });
}

function withdrawals(store: WritableStore, agentMap: AgentMap, queue: MergeQueue): [Submission, string][] {
  return queue.submissions.flatMap((each) => {
    const reason = each.maybeLanded ? undefined : withdrawalOf(store, agentMap, queue, each);
    return reason ? [[each, reason] as [Submission, string]] : [];
  });
}

function withdraw(store: WritableStore, agentMap: AgentMap, queue: MergeQueue, leave: Leave): void {
  for (const [each, reason] of withdrawals(store, agentMap, queue)) leave(each, returned(reason));
}

/** Work that an earlier job may have landed could not be withdrawn. A report that it has not, makes that possible again. */
export function withdrawUnlanded(
  store: WritableStore,
  agentMap: AgentMap,
  queue: MergeQueue,
  { placements }: JobReport,
  leave: Leave,
): void {
  const unlanded = placements.flatMap(([runId, { kind }]) => (kind === 'landed' ? [] : runId));
  for (const each of queue.submissions) if (unlanded.includes(each.runId)) each.maybeLanded = undefined;
  withdraw(store, agentMap, queue, leave);
}

function pausesToChange(
  store: WritableStore,
  agentMap: AgentMap,
  queue: MergeQueue,
): [role: string, reason?: string][] {
  const states = store.roles.all();
  return [...redPauses(store, agentMap, queue)].filter(([role, reason]) => {
    const held = states.get(role)?.held;
    return reason ? !held : held?.kind === 'red' && held.reason.startsWith(`${queue.branch} `);
  });
}

/** Takes a submission out of the queue, and gives its run the final outcome. */
export type Leave = (submission: Submission, conclusion: Conclusion) => void;

export function changeQueue<T>(
  store: WritableStore,
  agentMap: AgentMap,
  { repo, branch }: Pick<MergeQueue, 'repo' | 'branch'>,
  change: (queue: MergeQueue, decide: (decisions: Decisions) => void, leave: Leave) => T,
): T {
  const result = store.evidence.extend((append) => {
    const queue = store.mergeQueues.get(repo, branch);
    const leave: Leave = (submission, conclusion) => {
      queue.submissions = queue.submissions.filter((each) => each !== submission);
      sealLanding(store, agentMap, runOf(store, submission), conclusion, append);
    };
    const decideOne = (submission: Submission, decision: Decision): void => {
      const { runId, beadId, settings } = submission;
      const run = runOf(store, submission);
      // Even if the workspace has been salvaged by now, the job may have looked before that.
      const mayBeSalvaged = !run.work?.files && submission.awaitsSalvageSince === undefined;
      if (decision.kind === 'missing' && mayBeSalvaged)
        return void (submission.awaitsSalvageSince = leaseClock());
      if (decision.kind === 'landed') {
        const { commit } = decision;
        if (!run.reverts) queue.lastLanded[settings] = beadId;
        const message = submission.empty
          ? 'There was no change to land'
          : `Landed on ${branch} as ${commit.slice(0, 12)}`;
        noteOnRun(store, runId, message, () => ({ commit, empty: submission.empty }));
        store.eventLog.append({ type: run.reverts ? 'reverted' : 'landed', beadId, runId, branch, commit });
      }
      leave(submission, (run.reverts ? conclusionOfRevert : conclusionOf)(decision, queue, run));
    };
    const decide = (decisions: Decisions): void => decisions.forEach((each) => decideOne(...each));

    withdraw(store, agentMap, queue, leave);
    refreshSubmissions(store, agentMap, queue);
    const answer = change(queue, decide, leave);
    decide(conclude(queue));
    withdraw(store, agentMap, queue, leave);
    askForReviews(store, agentMap, queue);
    refreshWaits(store, agentMap, queue);

    for (const beadId of beadsForSecondTry(store, agentMap, queue)) {
      const submission = queue.submissions.find((each) => each.beadId === beadId) as Submission;
      store.progress.set({ ...store.progress.get(beadId), secondTry: true });
      leave(submission, secondTryOnRedTip(queue, runOf(store, submission)));
    }
    for (const [role, reason] of pausesToChange(store, agentMap, queue))
      store.roles.change(role, (state) => ({ ...state, held: reason ? { kind: 'red', reason } : undefined }));
    logPauseChanges(store, agentMap);
    store.mergeQueues.save(queue);
    return answer;
  });
  store.events.emit('landing');
  return result;
}

/** Ends a run's wait for a reviewer or a forge. False if it has left its queue. Call `settleSealedRuns` afterwards. */
export function concludeSubmission(
  store: WritableStore,
  agentMap: AgentMap,
  runId: string,
  conclusion: Conclusion,
): boolean {
  const isIt = (each: Submission): boolean => each.runId === runId;
  const found = store.mergeQueues.all().find(({ submissions }) => submissions.some(isIt));
  if (!found) return false;
  return changeQueue(store, agentMap, found, (queue, _decide, leave) => {
    const submission = queue.submissions.find(isIt);
    if (submission) leave(submission, conclusion);
    return submission !== undefined;
  });
}

/** Takes in what has changed around the queues: a bead, the map, the time. It writes only if something follows. */
export function reconcileQueues(store: WritableStore, agentMap: AgentMap): void {
  for (const queue of store.mergeQueues.all()) {
    const before = JSON.stringify(queue);
    refreshSubmissions(store, agentMap, queue);
    refreshWaits(store, agentMap, queue);
    const followUps = [withdrawals, beadsForSecondTry, pausesToChange].some(
      (find) => find(store, agentMap, queue).length > 0,
    );
    if (followUps || JSON.stringify(queue) !== before) changeQueue(store, agentMap, queue, () => undefined);
  }
}
