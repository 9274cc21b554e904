import type { Team } from '../config/agent-map.ts';
import { dailyAllowance, midnight } from '../config/budget.ts';
import type { Allowance } from '../config/map-entry.ts';
import type { BeadState } from '../domain/bead.ts';
import type { RunnerName } from '../domain/runner-kinds.ts';
import { isMirrored } from '../domain/source.ts';
import { NO_SPEND, type Spend } from '../store/activity.ts';
import type { Pause } from '../store/roles.ts';
import type { Notice, Records } from '../store/store.ts';
import { groupBy } from '../support/lists.ts';
import { DAY, iso } from '../support/time.ts';

const NOTICE_AGE_MS = 3 * DAY;

export type Counts = Record<BeadState | 'total', number>;

export interface RoleStatus {
  role: string;
  runner: RunnerName;
  labels: string[];
  /** Ready beads that route to it. */
  ready: number;
  running: number;
  replicas: number;
  slots: number;
  pause?: Pause;
  today: Spend;
  budget: Allowance;
}

export interface LedgerStatus {
  kind: Records['source']['kind'];
  dir: string;
  /** The ledger service that holds the lease, if one is alive. */
  holder?: string;
  /** When the view was last known to equal the ledger. */
  syncedAt?: string;
  error?: string;
  bdVersion?: string;
}

export interface Status {
  ledger: LedgerStatus;
  counts: Counts;
  labels: Record<string, Counts>;
  roles: RoleStatus[];
  /** Ready beads whose labels are in no entry of the map. */
  unrouted: number;
  questions: number;
  parked: number;
  notices: Notice[];
}

const noCounts = (): Counts => ({ total: 0, done: 0, claimed: 0, ready: 0, blocked: 0, other: 0 });

export function ledgerStatus({ source, health }: Records): LedgerStatus {
  const { kind, dir } = source;
  const last = health.get();
  const alive = last && last.aliveUntil > Date.now() ? last : undefined;
  const syncedAt = !isMirrored(source) ? iso() : last?.syncedAt ? iso(last.syncedAt) : undefined;
  return { kind, dir, holder: alive?.holder, syncedAt, error: alive?.error, bdVersion: last?.bdVersion };
}

function roleStatuses(records: Records, team: Team, ready: ReadonlyMap<string, number>): RoleStatus[] {
  const pauses = records.roles.pauses(team);
  const running = records.runs.liveByRole();
  const spend = records.activity.spendByRole(midnight());
  const workers = groupBy(records.workers.alive(), ({ role }) => role);
  return [...team.roles].map(([role, agents]) => ({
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
  }));
}

/** With `assignee`, the counts are of that actor's beads alone. */
export function statusOf(records: Records, team: Team | undefined, assignee?: string): Status {
  return records.db.snapshot(() => {
    const counts = noCounts();
    const labels = new Map<string, Counts>();
    const ready = new Map<string, number>();
    let unrouted = 0;
    for (const tally of records.view.tallies()) {
      if (assignee !== undefined && tally.assignee !== assignee) continue;
      for (const label of tally.labels) if (!labels.has(label)) labels.set(label, noCounts());
      for (const target of [counts, ...tally.labels.flatMap((label) => labels.get(label) ?? [])]) {
        target.total += tally.count;
        target[tally.state] += tally.count;
      }
      if (!team || tally.state !== 'ready' || !tally.leaf) continue;
      const agents = team.route(tally);
      for (const { role } of agents) ready.set(role, (ready.get(role) ?? 0) + tally.count);
      if (agents.length === 0 && !tally.assignee) unrouted += tally.count;
    }
    return {
      ledger: ledgerStatus(records),
      counts,
      labels: Object.fromEntries(labels),
      roles: team ? roleStatuses(records, team, ready) : [],
      unrouted,
      questions: records.view.asking().length,
      parked: records.progress.parked().length,
      notices: records.notices.get()?.filter(({ at }) => Date.now() - Date.parse(at) < NOTICE_AGE_MS) ?? [],
    };
  });
}
