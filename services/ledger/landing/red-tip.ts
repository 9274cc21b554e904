// Keeps agents from being paid to work on a branch whose check cannot pass.
import type { AgentMap } from '../../../shared/config/agent-map.ts';
import { checkTermsOf, lands, landsOn } from '../../../shared/config/check-terms.ts';
import type { Agent } from '../../../shared/config/map-entry.ts';
import { agentOfClaim } from '../../../shared/config/policy.ts';
import type { Gate } from '../../../shared/domain/schemas/fleet.ts';
import { tipVerdict, type MergeQueue, type TipWatch } from '../../../shared/store/merge-queues.ts';
import { agentsToWake, candidate } from '../../../shared/store/startable.ts';
import type { Store } from '../../../shared/store/store.ts';
import { waitsOnOthers } from './next-job.ts';

/** So many runs may try to turn a red tip green before their roles pause. */
const MAX_RED_RUNS = 3;

/** A person's beads come before those that agents made, and the last that was added or retried comes first. */
const BY_RECENCY = `SELECT json_quote(b.id) FROM beads b LEFT JOIN progress p ON p.bead = b.id
  WHERE b.state != 'done' AND b.state IN ('ready', 'claimed')
  ORDER BY b.origin IS NOT NULL AND p.doc ->> 'retriedAt' IS NULL,
    max(b.created_at, coalesce(1000 * unixepoch(p.doc ->> 'retriedAt', 'subsec'), 0)) DESC, b.ordinal DESC`;

function watchedAgents({ agents }: AgentMap, queue: MergeQueue, { settings }: TipWatch): Agent[] {
  return agents.filter((agent) => landsOn(agent, queue) && checkTermsOf(agent).settings === settings);
}

function beadsAtWork({ runs }: Store, agents: Agent[]): string[] {
  return runs
    .open()
    .flatMap(({ beadId, claim }) =>
      beadId && agents.some(({ label }) => label === claim?.label) ? beadId : [],
    );
}

/** The bead that is most likely to be meant as the fix, among those that can start and the `others`. */
function likeliestFix(
  store: Store,
  agentMap: AgentMap,
  agents: Agent[],
  others: string[] = [],
): string | undefined {
  return store.db.all<string>(BY_RECENCY).find((id) => {
    const startable = candidate(store, id);
    return startable
      ? agentsToWake(agentMap, startable).some((agent) => agents.includes(agent))
      : others.includes(id);
  });
}

function isBusy(store: Store, queue: MergeQueue, watch: TipWatch, agents: Agent[]): boolean {
  const isPending = queue.submissions.some(
    (each) => each.settings === watch.settings && !waitsOnOthers(each),
  );
  return isPending || beadsAtWork(store, agents).length > 0;
}

function gatesOf(store: Store, agentMap: AgentMap, queue: MergeQueue, watch: TipWatch): Gate[] {
  const agents = watchedAgents(agentMap, queue, watch);
  const verdict = tipVerdict(queue, watch.settings);
  if (verdict?.result === 'green') return [];
  if (!verdict && watch.unverifiedRuns < (agentMap.firstAgent(watch.role)?.concurrency ?? 1)) return [];
  const isOpen = verdict && watch.redRuns < MAX_RED_RUNS && !isBusy(store, queue, watch, agents);
  const only = (isOpen && likeliestFix(store, agentMap, agents)) || null;
  return agents.map(({ label }) => ({ label, only }));
}

/** The entries that may start no bead, or only one, until more is known of their merge branch. */
export function tipGates(store: Store, agentMap: AgentMap, queues = store.mergeQueues.all()): Gate[] {
  return queues.flatMap((queue) => queue.watches.flatMap((watch) => gatesOf(store, agentMap, queue, watch)));
}

function watchOf(queue: MergeQueue, agent: Agent): TipWatch | undefined {
  const { settings } = checkTermsOf(agent);
  return queue.watches.find((watch) => watch.settings === settings);
}

function startWatch(queue: MergeQueue, agent: Agent, unverifiedRuns: number): TipWatch {
  const watch = { ...checkTermsOf(agent), unverifiedRuns, redRuns: 0 };
  queue.watches.push(watch);
  return watch;
}

/** Has the tip checked if nothing is known of it and there are several beads to lose. A lone bead's own check tells as much. */
export function watchUnverifiedTip(store: Store, queue: MergeQueue, agent: Agent): TipWatch | undefined {
  const { settings } = checkTermsOf(agent);
  const green = queue.verdicts.filter(({ result }) => result === 'green');
  // Entries with other checks move the tip too, which need not raise doubt each time.
  const isTrusted =
    green.some(({ commit }) => commit === queue.survey?.tip) &&
    green.some((each) => each.settings === settings);
  if (!agent.verify || agent.repoFrom || isTrusted || watchOf(queue, agent)) return watchOf(queue, agent);
  const started = beadsAtWork(store, [agent]).length;
  const others = store.view.count('ready') + store.view.count('claimed') - 1;
  return others > 0 ? startWatch(queue, agent, started) : undefined;
}

/** Counts a run that is about to start, or refuses it. A bead that a person has `named` is not refused. */
export function admitRun(
  store: Store,
  agentMap: AgentMap,
  agent: Agent,
  beadId: string,
  named = false,
): 'refused' | 'red-tip' | 'admitted' {
  // A follow-up in another entry's repository starts only after its maker's work has landed there.
  if (!lands(agent) || !agent.verify || agent.repoFrom) return 'admitted';
  const queue = store.mergeQueues.get(agent.repo, agent.merge);
  const watch = named ? watchOf(queue, agent) : watchUnverifiedTip(store, queue, agent);
  if (!watch) return 'admitted';
  const [gate] = gatesOf(store, agentMap, queue, watch);
  const isRefused = !named && gate !== undefined && gate.only !== beadId;
  const isRed = tipVerdict(queue, watch.settings)?.result === 'red';
  if (!isRefused) watch[isRed ? 'redRuns' : 'unverifiedRuns']++;
  store.mergeQueues.save(queue);
  return isRefused ? 'refused' : isRed ? 'red-tip' : 'admitted';
}

/** Keeps the watches in step with the map and with the kept submissions. */
export function renewWatches(agentMap: AgentMap, queue: MergeQueue): void {
  queue.watches = queue.watches.filter((watch) => watchedAgents(agentMap, queue, watch).length > 0);
  for (const each of queue.submissions) {
    const agent = agentOfClaim(agentMap, each);
    if (each.stage.kind === 'kept' && agent && !agent.repoFrom && !watchOf(queue, agent))
      startWatch(queue, agent, 0);
  }
}

/** The kept bead that is likeliest to be the fix, if it has not had its second try. */
export function beadsForSecondTry(store: Store, agentMap: AgentMap, queue: MergeQueue): string[] {
  return queue.watches.flatMap((watch) => {
    const submissions = queue.submissions.filter(({ settings }) => settings === watch.settings);
    const untried = submissions.filter(
      ({ stage, beadId, reverts }) =>
        stage.kind === 'kept' && !reverts && !store.progress.get(beadId).secondTry,
    );
    if (untried.length === 0 || watch.redRuns >= MAX_RED_RUNS) return [];
    const agents = watchedAgents(agentMap, queue, watch);
    const fix = likeliestFix(store, agentMap, agents, [
      ...submissions.map(({ beadId }) => beadId),
      ...beadsAtWork(store, agents),
    ]);
    return untried.flatMap(({ beadId }) => (beadId === fix ? beadId : []));
  });
}

function hasKeptWork({ submissions }: MergeQueue, watch: TipWatch): boolean {
  return submissions.some(({ settings, stage }) => settings === watch.settings && stage.kind === 'kept');
}

/** For each role of the queue: why it is to pause, or undefined once it may go on. A role that is left out stays as it is. */
export function redPauses(
  store: Store,
  agentMap: AgentMap,
  queue: MergeQueue,
): Map<string, string | undefined> {
  const roles = agentMap.agents.filter((agent) => landsOn(agent, queue)).map(({ role }) => role);
  const pauses = new Map<string, string | undefined>(roles.map((role) => [role, undefined]));
  for (const watch of queue.watches) {
    const agents = watchedAgents(agentMap, queue, watch);
    const output = tipVerdict(queue, watch.settings)?.output;
    const hasRunsLeft = watch.redRuns < MAX_RED_RUNS;
    const isStuck =
      output !== undefined &&
      !isBusy(store, queue, watch, agents) &&
      (!hasRunsLeft || (hasKeptWork(queue, watch) && !likeliestFix(store, agentMap, agents)));
    const cause = hasRunsLeft
      ? 'no bead is left that could change that'
      : `${MAX_RED_RUNS} runs have not changed that`;
    for (const { role } of agents)
      if (isStuck) pauses.set(role, `${queue.branch} fails its check by itself, and ${cause}. ${output}`);
      else if (!hasRunsLeft) pauses.delete(role);
  }
  return pauses;
}

/** A person has asked for another go, so the tip is checked again and the runs are counted afresh. */
export function forgetRedTip(queue: MergeQueue): void {
  queue.verdicts = queue.verdicts.filter(({ result }) => result !== 'red');
  for (const watch of queue.watches)
    Object.assign(watch, { redRuns: 0, unverifiedRuns: Number.MAX_SAFE_INTEGER });
}
