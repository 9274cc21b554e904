import type { AgentMap } from '../config/agent-map.ts';
import { dailyAllowance } from '../config/budget.ts';
import { isMirrored } from '../domain/source.ts';
import { NO_SPEND } from '../domain/spend.ts';
import { KeptWorkspaces } from '../store/kept-workspaces.ts';
import { ageOf } from '../store/lease-clock.ts';
import { Outboxes } from '../store/outboxes.ts';
import type { Store } from '../store/store.ts';
import { groupBy } from '../support/lists.ts';
import { DAY, iso } from '../support/time.ts';
import { confinementOf } from './confinement.ts';
import { landingStatus } from './landing.ts';
import { pullRequestStatuses } from './pull-requests.ts';
import { reviewsOf } from './reviews.ts';
import { scheduleStatuses } from './schedules.ts';
import type { Counts, LedgerStatus, RoleStatus, Status } from './schemas.ts';

const NOTICE_AGE_MS = 3 * DAY;

const noCounts = (): Counts => ({ total: 0, done: 0, claimed: 0, ready: 0, blocked: 0, other: 0 });

export function ledgerStatus({ source, health }: Store): LedgerStatus {
  const { kind, dir } = source;
  const last = health.get();
  const alive = last?.beat && ageOf(last.beat.stamp) < last.beat.lastsMs ? last : undefined;
  const syncedAt = !isMirrored(source) ? iso() : last?.syncedAt ? iso(last.syncedAt) : undefined;
  return { kind, dir, holder: alive?.holder, syncedAt, error: alive?.error, bdVersion: last?.bdVersion };
}

function roleStatuses(store: Store, agentMap: AgentMap, ready: ReadonlyMap<string, number>): RoleStatus[] {
  const pauses = store.roles.pauses(agentMap);
  const running = store.runs.liveByRole();
  const spend = store.roles.spentToday();
  const workers = groupBy(store.workers.alive(), ({ role }) => role);
  return [...agentMap.roles].map(([role, agents]) => ({
    role,
    runner: agents[0]?.runner ?? 'sim',
    labels: agents.map(({ label }) => label),
    ready: ready.get(role) ?? 0,
    running: running.get(role) ?? 0,
    replicas: workers.get(role)?.length ?? 0,
    slots: workers.get(role)?.reduce((sum, { slots }) => sum + slots, 0) ?? 0,
    pause: pauses.get(role),
    today: spend.get(role) ?? NO_SPEND,
    budget: dailyAllowance(agents),
    sandbox: confinementOf(agents, workers.get(role)?.flatMap(({ boundary }) => boundary ?? []) ?? []),
  }));
}

/** With `assignee`, the counts are of that actor's beads alone. */
export function statusOf(store: Store, agentMap: AgentMap | undefined, assignee?: string): Status {
  return store.db.snapshot(() => {
    const counts = noCounts();
    const labels = new Map<string, Counts>();
    const ready = new Map<string, number>();
    let unrouted = 0;
    for (const tally of store.view.tallies()) {
      if (assignee !== undefined && tally.assignee !== assignee) continue;
      for (const label of tally.labels) if (!labels.has(label)) labels.set(label, noCounts());
      for (const target of [counts, ...tally.labels.flatMap((label) => labels.get(label) ?? [])]) {
        target.total += tally.count;
        target[tally.state] += tally.count;
      }
      if (!agentMap || tally.state !== 'ready' || !tally.leaf) continue;
      const agents = agentMap.route(tally);
      for (const { role } of agents) ready.set(role, (ready.get(role) ?? 0) + tally.count);
      if (agents.length === 0 && !tally.assignee) unrouted += tally.count;
    }
    return {
      ledger: ledgerStatus(store),
      counts,
      labels: Object.fromEntries(labels),
      roles: agentMap ? roleStatuses(store, agentMap, ready) : [],
      landing: landingStatus(store),
      pullRequests: pullRequestStatuses(store),
      unrouted,
      questions: store.view.asking().length,
      reviews: reviewsOf(store).length,
      parked: store.progress.parked().length,
      schedules: agentMap ? scheduleStatuses(store, agentMap) : [],
      undelivered: new Outboxes(store.db).problems(),
      keptWorkspaces: new KeptWorkspaces(store.db).list(),
      notices: store.notices.get()?.filter(({ at }) => Date.now() - Date.parse(at) < NOTICE_AGE_MS) ?? [],
    };
  });
}
