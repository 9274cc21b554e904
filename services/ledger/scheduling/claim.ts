import type { AgentMap } from '../../../shared/config/agent-map.ts';
import { tighter } from '../../../shared/config/budget.ts';
import { lands } from '../../../shared/config/check-terms.ts';
import type { Agent } from '../../../shared/config/map-entry.ts';
import { agentOfClaim, policyOf } from '../../../shared/config/policy.ts';
import { stampOf } from '../../../shared/domain/bead.ts';
import { isOurs } from '../../../shared/domain/claim.ts';
import { reviewRequestOf } from '../../../shared/domain/review.ts';
import {
  hasBead,
  isLive,
  traceEvent,
  type BeadRun,
  type Claim,
  type Skills,
} from '../../../shared/domain/run.ts';
import { startsProcess } from '../../../shared/domain/runner-kinds.ts';
import type { Input } from '../../../shared/protocol/catalog.ts';
import type { Grant, Refusal } from '../../../shared/protocol/grant.ts';
import { isRefusal } from '../../../shared/protocol/refusal.ts';
import { afterRetry, type Progress } from '../../../shared/store/progress.ts';
import { agentsToWake, candidate } from '../../../shared/store/startable.ts';
import { requireStanding, type Standing } from '../../../shared/store/view/view.ts';
import { newId } from '../../../shared/support/ids.ts';
import { unique } from '../../../shared/support/lists.ts';
import { ViewEditor } from '../backends/view-editor.ts';
import { admitRun } from '../landing/red-tip.ts';
import { startRefusal } from '../operations/rules.ts';
import type { WritableStore } from '../writable-store.ts';
import { reachedLimit } from './bead-limits.ts';
import { briefingFor } from './briefing.ts';
import { holdNewRolesForConsent, unconfirmedRoles } from './consent.ts';
import { finishBatch } from './finish.ts';
import { park } from './park.ts';
import { logPauseChanges } from './pause-events.ts';
import { repositoryOf } from './repository-of.ts';
import { undoneCloses } from './undone-closes.ts';

type ClaimRequest = Input<'startRun'>;

const MEMORY_AGE_MS = 60_000;

/** Under one hold of the lock: decides on each request, records the intent, claims, and reads back. */
class ClaimBatch {
  readonly #stamp = newId('claim');
  readonly #starting = new Map<string, number>();
  readonly #overBudget = new Map<string, string>();
  readonly #pauses;
  readonly #overspent;

  constructor(
    private readonly store: WritableStore,
    private readonly agentMap: AgentMap,
  ) {
    this.#pauses = store.roles.pauses(agentMap);
    this.#overspent = store.roles.overspent(agentMap);
  }

  async take(requests: ClaimRequest[]): Promise<(Grant | Refusal)[]> {
    const { db, ledger, runs, view } = this.store;
    // The intent is on disk first, so that a claim which outlives a crash is known to be the fleet's.
    const decisions = db.durably(() => requests.map((request) => this.#decide(request)));
    const intended = decisions.filter((decision): decision is BeadRun => !isRefusal(decision));
    const unclaimed = intended.filter((run) => !isOurs(view.bead(run.beadId), run.claim));
    for (const some of Map.groupBy(unclaimed, ({ claim }) => `${claim.stamp} ${claim.actor}`).values()) {
      const [{ claim }] = some as [BeadRun];
      await ledger.claim(
        some.map(({ beadId }) => beadId),
        claim.actor,
        claim.stamp,
      );
    }
    for (const [beadId, reason] of this.#overBudget)
      await park(this.store, beadId, reason, `${this.#stamp} ${beadId}`);

    const briefed = intended.filter(startsProcess).map(({ beadId }) => beadId);
    if (briefed.length > 0) {
      await ledger.loadThreads(briefed);
      await ledger.loadMemories(MEMORY_AGE_MS);
    }
    const answers = db.transaction(() => {
      runs.renew(intended.map(({ id }) => id));
      logPauseChanges(this.store, this.agentMap);
      return decisions.map((decision) => (isRefusal(decision) ? decision : this.#confirm(decision)));
    });
    const resumed = intended.flatMap((run) => (this.#needsNoWorker(run) ? { runId: run.id } : []));
    if (resumed.length > 0) await finishBatch(this.store, resumed);
    return answers;
  }

  #decide(request: ClaimRequest): BeadRun | Refusal {
    const { runs, view, progress } = this.store;
    const { beadId, role, direct } = request;
    const earlier = runs.get(request.runId);
    if (earlier) {
      if (!isLive(earlier) || !hasBead(earlier)) return { refused: `run ${earlier.id} has ended` };
      if (isOurs(view.bead(beadId), earlier.claim)) return earlier;
      runs.forget(earlier.id);
    }

    const standing = view.standing(beadId);
    if (!standing) return { refused: `there is no bead '${beadId}'`, unknown: true };
    const startable = candidate(this.store, beadId, direct);
    if (!startable) return { refused: startRefusal(view, standing, direct) };
    const agent = agentsToWake(this.agentMap, startable).find((routed) => routed.role === role);
    if (!agent || Boolean(request.session) !== (agent.runner === 'hwlab'))
      return { refused: `${beadId} is not routed to ${role}` };
    const starting = this.#starting.get(role) ?? 0;
    const pause = (direct ? undefined : this.#pauses.get(role)) ?? this.#overspent(role, starting);
    if (pause) return { refused: `${role} is paused. ${pause.reason}` };

    let past = progress.get(beadId);
    if (past.hold === 'parked') progress.set((past = afterRetry(past)));
    const claim = this.#claimOn(standing, agent, startable.asker === null ? undefined : past.claim);
    const limit = reachedLimit(this.store, beadId, claim);
    if (limit) {
      this.#overBudget.set(beadId, limit);
      return { refused: `${beadId} has reached a limit. ${limit}` };
    }
    const admission = admitRun(
      this.store,
      this.agentMap,
      agentOfClaim(this.agentMap, claim) ?? agent,
      beadId,
      direct,
    );
    if (admission === 'refused') {
      // The watcher has to post the bead again when the gate opens, even if it never saw the gate closed.
      ViewEditor.edit(view, (editor) => editor.touch([beadId]));
      return { refused: `${agent.merge} is not known to pass its check` };
    }
    this.#starting.set(role, starting + 1);
    const run = {
      ...newRun(request, standing, agent, claim, past),
      onRedTip: admission === 'red-tip' || undefined,
    };
    runs.add(run);
    return run;
  }

  /** `kept` is the claim that the bead has been under while it waited for an answer. */
  #claimOn({ bead, comments, family }: Standing, agent: Agent, kept?: Claim): Claim {
    const origin = stampOf(bead, 'origin');
    const maker = origin ? this.store.runs.get(origin)?.claim : undefined;
    const reviews = origin && stampOf(bead, 'request') === reviewRequestOf(origin) ? origin : undefined;
    const { label, actor, maxAttempts, backoffSeconds, limits, answeredBy } = agent;
    return {
      stamp: kept?.stamp ?? this.#stamp,
      label,
      repoFrom: reviews
        ? (maker?.repoFrom ?? maker?.label)
        : repositoryOf(this.store, this.agentMap, bead, agent),
      reviews,
      actor: kept?.actor ?? actor,
      terms: {
        maxAttempts,
        backoffSeconds,
        limits,
        answeredBy,
        perBead: tighter(agent.budget.perBead, maker?.terms.perBead),
      },
      root: maker?.root ?? bead.id,
      depth: maker ? maker.depth + 1 : 0,
      before: {
        assignee: kept ? kept.before.assignee : bead.assignee,
        labels: bead.labels ?? [],
        comments,
        split: family === 'closed' || undefined,
        undoneCloses: undoneCloses(this.store, bead) || undefined,
      },
    };
  }

  #needsNoWorker({ checkpoint, claim }: BeadRun): boolean {
    return Boolean(checkpoint) && lands(agentOfClaim(this.agentMap, claim));
  }

  #confirm(run: BeadRun): Grant | Refusal {
    const { id: runId, beadId, claim } = run;
    const standing = requireStanding(this.store.view, beadId);
    if (!isOurs(standing.bead, claim)) {
      this.store.runs.forget(runId);
      return { refused: `someone else took ${beadId} first` };
    }
    if (this.#needsNoWorker(run))
      return { refused: `the agent of ${beadId} had finished, so its work goes to the merge queue` };
    if (!startsProcess(run)) return { runId, beadId };
    const agent = agentOfClaim(this.agentMap, claim);
    if (!agent) return { refused: `the map no longer has '${claim.label}'` };
    const briefing = briefingFor(this.store, run, standing.bead);
    return { runId, beadId, task: { policy: policyOf(agent), briefing } };
  }
}

function newRun(
  request: ClaimRequest,
  { bead, changedAt }: Standing,
  agent: Agent,
  claim: Claim,
  past: Progress,
): BeadRun {
  const { runId, session, worker, skills } = request;
  const attempt = past.attempts + 1;
  const created = traceEvent('create', `Attempt ${attempt} at ${bead.id}, as ${claim.actor}`);
  const run: BeadRun = {
    id: runId,
    beadId: bead.id,
    role: agent.role,
    runner: agent.runner,
    attempt,
    state: 'created',
    claim,
    createdAt: created.at,
    waitMs: Math.max(0, Date.now() - changedAt),
    trace: [created],
    artifacts: [],
    reports: 0,
    ...(past.checkpoint !== undefined && {
      checkpoint: true,
      closeReason: past.checkpoint,
      ending: { kind: 'finished' },
    }),
    evidence: [],
  };
  if (session) return { ...run, session: { ...session, goal: bead.title, prompt: bead.description ?? '' } };
  return started(run, worker, skills);
}

export function started<T extends Pick<BeadRun, 'trace' | 'state'>>(
  run: T,
  worker: string,
  skills?: Skills,
): T {
  const event = traceEvent('start', `Started on ${worker}`);
  return { ...run, state: 'running', worker, skills, startedAt: event.at, trace: [...run.trace, event] };
}

function runsAgents(agentMap: AgentMap | undefined, role: string): boolean {
  const agent = agentMap?.firstAgent(role);
  return agent !== undefined && startsProcess(agent);
}

async function claimBatch(store: WritableStore, requests: ClaimRequest[]): Promise<(Grant | Refusal)[]> {
  const agentMap = await store.agentMap();
  if (!agentMap) return requests.map(() => ({ refused: 'there is no agent map' }));
  if (requests.some(({ direct }) => !direct) && unconfirmedRoles(store, agentMap).length > 0) {
    await store.ledger.sync('unclosed');
    holdNewRolesForConsent(store, agentMap);
  }
  const ids = unique(requests.map(({ beadId }) => beadId));
  await store.ledger.refresh(ids);
  if (requests.some(({ role }) => runsAgents(agentMap, role))) await store.ledger.refreshClosedChildren(ids);
  // A request that was sent again may stand in the batch twice.
  const distinct = [...new Map(requests.map((request) => [request.runId, request])).values()];
  const answers = await new ClaimBatch(store, agentMap).take(distinct);
  const byRun = new Map(distinct.map(({ runId }, index) => [runId, answers[index]]));
  return requests.map(({ runId }) => byRun.get(runId) as Grant | Refusal);
}

/** Claims run before closes, so that an idle worker does not wait for a slow batch. */
const CLAIMS = { batch: claimBatch, urgent: true };
/** Claims for real agents go in small batches, so that the first agents start while the rest are claimed. */
const CLAIMS_FOR_AGENTS = { ...CLAIMS, most: 25 };

export async function startRun(store: WritableStore, request: ClaimRequest): Promise<Grant | Refusal> {
  const kind = runsAgents(await store.agentMap(), request.role) ? CLAIMS_FOR_AGENTS : CLAIMS;
  return store.writer.batched(kind, request);
}
