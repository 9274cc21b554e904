import type { AgentMap } from '../config/agent-map.ts';
import { labelKey } from '../domain/labels.ts';
import { WATCHER_BEAT_MS } from '../domain/limits.ts';
import { isMirrored } from '../domain/source.ts';
import { KeptWorkspaces } from '../store/kept-workspaces.ts';
import { ageOf } from '../store/lease-clock.ts';
import { Outboxes } from '../store/outboxes.ts';
import type { Store } from '../store/store.ts';
import type { Tally } from '../store/view/view.ts';
import { unique } from '../support/lists.ts';
import { DAY, iso } from '../support/time.ts';
import { countAsking, countInbox, countParked, unroutedTallies } from './inbox.ts';
import { landingStatus } from './landing.ts';
import { pullRequestStatuses } from './pull-requests.ts';
import { reviewsOf } from './reviews.ts';
import { roleStatuses } from './roles.ts';
import { scheduleStatuses } from './schedules.ts';
import type { Counts, LedgerStatus, Status } from './schemas.ts';
import { jointVersion } from './versions.ts';

const NOTICE_AGE_MS = 3 * DAY;

const noCounts = (): Counts => ({ total: 0, done: 0, claimed: 0, ready: 0, blocked: 0, other: 0 });

export function ledgerStatus({ source, health }: Store): LedgerStatus {
  const { kind, dir } = source;
  const last = health.get();
  const alive = last?.beat && ageOf(last.beat.stamp) < last.beat.lastsMs ? last : undefined;
  const syncedAt = !isMirrored(source) ? iso() : last?.syncedAt ? iso(last.syncedAt) : undefined;
  return { kind, dir, holder: alive?.holder, syncedAt, error: alive?.error, bdVersion: last?.bdVersion };
}

function quietServices({ watcherSeenAt }: Store, { holder }: LedgerStatus): Status['quiet'] {
  if (!holder) return ['ledger'];
  const stamp = watcherSeenAt.get();
  return stamp !== undefined && ageOf(stamp) < 4 * WATCHER_BEAT_MS ? [] : ['watcher'];
}

function countsOf(tallies: Tally[]): Counts {
  const counts = noCounts();
  for (const { state, count } of tallies) {
    counts.total += count;
    counts[state] += count;
  }
  return counts;
}

/** A filter takes a label in any letter case, so its spellings are counted together. */
function countsByLabel(tallies: Tally[]): Status['labels'] {
  const uses = tallies.flatMap((tally) => tally.labels.map((label) => ({ label, tally })));
  const labels = [...Map.groupBy(uses, ({ label }) => labelKey(label)).values()].map(
    (alike): [string, Counts] => {
      const spellings = [...Map.groupBy(alike, ({ label }) => label)].map(([label, some]) => ({
        label,
        beads: countsOf(some.map(({ tally }) => tally)).total,
      }));
      const commonest = spellings.reduce((best, each) => (each.beads > best.beads ? each : best));
      return [commonest.label, countsOf(unique(alike.map(({ tally }) => tally)))];
    },
  );
  return Object.fromEntries(labels);
}

/** With `assignee`, the counts are of that actor's beads alone. */
export function statusOf(store: Store, agentMap: AgentMap | undefined, assignee?: string): Status {
  return store.db.snapshot(() => {
    const all = store.view.tallies();
    const tallies = all.filter((tally) => (assignee ?? tally.assignee) === tally.assignee);
    const [ledger, roles] = [ledgerStatus(store), roleStatuses(store, agentMap, tallies)];
    return {
      ledger,
      quiet: quietServices(store, ledger),
      counts: countsOf(tallies),
      labels: countsByLabel(tallies),
      roles,
      rolesVersion: jointVersion(roles.map(({ version }) => version)),
      inbox: countInbox(store, agentMap, roles, all),
      landing: landingStatus(store),
      pullRequests: pullRequestStatuses(store),
      unrouted: countsOf(unroutedTallies(agentMap, tallies)).total,
      questions: countAsking(store),
      reviews: reviewsOf(store).length,
      parked: countParked(store),
      schedules: agentMap ? scheduleStatuses(store, agentMap) : [],
      undelivered: new Outboxes(store.db).problems(),
      keptWorkspaces: new KeptWorkspaces(store.db).list(),
      notices: store.notices.get()?.filter(({ at }) => Date.now() - Date.parse(at) < NOTICE_AGE_MS) ?? [],
    };
  });
}
