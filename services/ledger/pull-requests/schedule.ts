// When each pull request is next pushed, read or closed.
import type { AgentMap } from '../../../shared/config/agent-map.ts';
import { forgeSettingsOf } from '../../../shared/config/forge-settings.ts';
import type { Agent } from '../../../shared/config/map-entry.ts';
import { agentOfClaim } from '../../../shared/config/policy.ts';
import { deliveries, type Delivery } from '../../../shared/store/deliveries.ts';
import { PullRequests, type PullRequest } from '../../../shared/store/pull-requests.ts';
import type { Store } from '../../../shared/store/store.ts';
import { MINUTE, SECOND } from '../../../shared/support/time.ts';
import { rolesWithJobs } from '../landing/due-jobs.ts';

/** A pull request on which nothing happens is read less often: one step slower after each ten reads, up to four. */
const READS_PER_STEP = 10;
const SLOWEST = 4;

/** A drain waits through this many faults in a row. Later tries are further and further apart. */
const QUICK_TRIES = 3;
const LONGEST_RETRY_MS = 5 * MINUTE;

export interface Task extends Delivery {
  needs: NonNullable<Delivery['needs']>;
  agent: Agent;
  dueAt: number;
  /** A drain does not end before it is done. */
  isOwed: boolean;
}

export function retryDelayMs(strikes: number): number {
  return Math.min(LONGEST_RETRY_MS, (strikes < QUICK_TRIES ? SECOND / 4 : SECOND) * 2 ** strikes);
}

function nextReadAt({ readAt = 0, quietReads }: PullRequest, agent: Agent): number {
  const steps = Math.min(SLOWEST, Math.ceil(quietReads / READS_PER_STEP));
  return readAt + steps * forgeSettingsOf(agent).pollSeconds * SECOND;
}

function tasksOf(store: Store, agentMap: AgentMap): Task[] {
  if (!agentMap.agents.some(({ deliver }) => deliver === 'pr')) return [];
  const all = deliveries(store);
  const limits = new Map<string, number>();
  for (const { repo, fault } of all.map(({ pull }) => pull))
    if (fault?.limited) limits.set(repo, Math.max(fault.retryAt, limits.get(repo) ?? 0));
  return all.flatMap(({ pull, submission, needs }) => {
    const agent = agentOfClaim(agentMap, submission ?? pull);
    if (!needs || !agent?.repo) return [];
    const { fault, repo, quietReads } = pull;
    const limitedUntil = limits.get(repo) ?? 0;
    const dueAt = Math.max(limitedUntil, fault?.retryAt ?? (needs === 'read' ? nextReadAt(pull, agent) : 0));
    const isStuck = limitedUntil > Date.now() || (fault?.strikes ?? 0) >= QUICK_TRIES;
    return {
      pull,
      submission,
      needs,
      agent,
      dueAt,
      isOwed: !isStuck && (needs !== 'read' || quietReads === 0),
    };
  });
}

/** The most overdue first. A repository has one job at a time, as forges ask of their clients. */
export function dueTasks(store: Store, agentMap: AgentMap): Task[] {
  const due = tasksOf(store, agentMap).filter(({ dueAt }) => dueAt <= Date.now());
  if (due.length === 0) return due;
  const busy = new Set(new PullRequests(store.db).inHand().map(({ repo }) => repo));
  return due.filter(({ pull }) => !busy.has(pull.repo)).sort((a, b) => a.dueAt - b.dueAt);
}

/** The roles whose check slots have a job, on a merge queue or a pull request. See `rolesWithJobs`. */
export function rolesToHint(store: Store, agentMap: AgentMap): { role: string; version: number }[] {
  const versions = new Map(rolesWithJobs(store, agentMap).map(({ role, version }) => [role, version]));
  for (const { agent, pull, submission } of dueTasks(store, agentMap))
    versions.set(agent.role, (versions.get(agent.role) ?? 0) + pull.version + (submission?.arrival ?? 0) + 1);
  return [...versions].map(([role, version]) => ({ role, version }));
}

/** Whether a pull request is still to be pushed, closed, or read for the first time since the fleet started. */
export function isDelivering(store: Store, agentMap: AgentMap): boolean {
  return tasksOf(store, agentMap).some(({ isOwed }) => isOwed);
}

/** For the start of a fleet. A rate limit outlasts it. */
export function readAllAgain({ db }: Store): void {
  const pulls = new PullRequests(db);
  db.transaction(() => {
    for (const { fault, ...pull } of pulls.open())
      pulls.save({ ...pull, quietReads: 0, fault: fault?.limited ? { ...fault, strikes: 0 } : undefined });
  });
}
