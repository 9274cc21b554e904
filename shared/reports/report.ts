// What was done since a time: `rouse report`, /api/report and the top of the Overview.
import type { AgentMap } from '../config/agent-map.ts';
import { countedSpendOf, spendOf, sumOf } from '../domain/spend.ts';
import type { Submission } from '../store/merge-queues.ts';
import { isParked } from '../store/progress.ts';
import { beadsWorkedOn, countBeadsWorkedOn, recentRunsOn, type RunSummary } from '../store/recent-runs.ts';
import type { Store } from '../store/store.ts';
import type { Standing } from '../store/view/view.ts';
import { parseSince } from '../support/since.ts';
import { headline } from '../support/text.ts';
import { iso, MINUTE } from '../support/time.ts';
import { sizeOfChange } from './bead-change.ts';
import { inboxOf } from './inbox.ts';
import { queueStatusOf } from './landing.ts';
import { pullRequestStatuses } from './pull-requests.ts';
import type { Report, ReportedBead, ReportQuery, Unmerged } from './report-schemas.ts';

const MAX_FLAKY = 100;

function stateOf(
  { progress }: Store,
  standing: Standing | undefined,
  runs: RunSummary[],
  submission: Submission | undefined,
): ReportedBead['state'] {
  if (runs.some(({ outcome }) => outcome === undefined)) return 'running';
  if (submission) return submission.stage.kind === 'review' ? 'review' : 'landing';
  if (!standing) return 'deleted';
  if (standing.state === 'done') return 'closed';
  if (isParked(standing.bead, progress.get(standing.bead.id))) return 'parked';
  return standing.asking ? 'asking' : 'open';
}

function changeOf({ evidence }: Store, runs: RunSummary[]): ReportedBead['change'] {
  const digest = runs.find(({ diff }) => diff)?.diff;
  if (digest === undefined) return undefined;
  const diff = evidence.bytes(digest);
  return diff ? sizeOfChange(diff.toString()) : null;
}

function reportedBead(store: Store, beadId: string, since: string, submission?: Submission): ReportedBead {
  const standing = store.view.standing(beadId);
  const runs = recentRunsOn(store.db, beadId, since);
  const state = stateOf(store, standing, runs, submission);
  const summary = state === 'closed' ? standing?.bead.close_reason : runs[0]?.failure;
  // Work that only landed since then was paid for earlier, when its agent ended.
  const counted = runs.filter(({ finishedAt = since }) => finishedAt >= since);
  return {
    beadId,
    title: standing?.bead.title ?? '',
    state,
    summary: summary ? headline(summary) : undefined,
    change: changeOf(store, runs),
    spend: sumOf(counted.map(countedSpendOf)),
  };
}

/** From the sums by the minute that budgets and charts use, so a report of few beads need not read every run. */
function totalsOf({ activity, runs }: Store, since: number): Pick<Report, 'spend' | 'outcomes' | 'running'> {
  const ended = activity.totalsByOutcome(since);
  const live = runs.liveUsage().map(([, run]) => spendOf(run));
  return {
    spend: sumOf([...ended.values(), ...live]),
    outcomes: Object.fromEntries([...ended].map(([outcome, { runs: count }]) => [outcome, count])),
    running: live.length,
  };
}

function branchesOf({ mergeQueues, view }: Store): Unmerged[] {
  return mergeQueues.all().map((queue) => ({
    ...queueStatusOf(queue),
    beads: (queue.survey?.base?.beadIds ?? []).map((id) => ({
      beadId: id,
      title: view.bead(id)?.title ?? '',
    })),
  }));
}

export async function reportOf(
  store: Store,
  agentMap: AgentMap | undefined,
  query: ReportQuery,
): Promise<Report> {
  const start = Math.floor(parseSince(query.since ?? '24h') / MINUTE) * MINUTE;
  const since = iso(start);
  const count = await countBeadsWorkedOn(store.db, since);
  return store.db.snapshot(() => {
    const ids = beadsWorkedOn(store.db, since, query.limit);
    const submissions = new Map(store.mergeQueues.submissions().map((each) => [each.beadId, each] as const));
    return {
      since,
      until: iso(),
      ...totalsOf(store, start),
      // The count is a moment older than the list.
      beadCount: Math.max(count, ids.length),
      beads: ids.map((id) => reportedBead(store, id, since, submissions.get(id))),
      branches: branchesOf(store),
      pullRequests: pullRequestStatuses(store),
      flaky: store.eventLog
        .flakySince(since, MAX_FLAKY)
        .map(({ at, branch, beadIds }) => ({ at, branch, beadIds })),
      inbox: inboxOf(store, agentMap, query.limit),
    };
  });
}
