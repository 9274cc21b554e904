// What waits for a person.
import type { AgentMap } from '../config/agent-map.ts';
import { landsOn } from '../config/check-terms.ts';
import type { Bead } from '../domain/bead.ts';
import { bodyOf, openQuestions } from '../domain/thread.ts';
import type { MergeQueue } from '../store/merge-queues.ts';
import { isParked } from '../store/progress.ts';
import type { Store } from '../store/store.ts';
import { requireBead, type Tally } from '../store/view/view.ts';
import { unique } from '../support/lists.ts';
import { withoutCredentials } from '../support/text.ts';
import type { Inbox, InboxItem } from './inbox-schemas.ts';
import { redTipOutput } from './landing.ts';
import { nextRunOf } from './money.ts';
import { reviewsOf } from './reviews.ts';
import { roleStatuses } from './roles.ts';
import type { Question, Parked, RoleStatus } from './schemas.ts';
import { beadVersion } from './versions.ts';

/** In the order of the Inbox: first what holds up a whole branch or role. */
export const INBOX_KINDS = [
  'base-conflict',
  'red-base',
  'paused',
  'question',
  'review',
  'parked',
  'unrouted',
] as const;
type Kind = (typeof INBOX_KINDS)[number];

const PARKED = `progress p CROSS JOIN beads b ON b.id = p.bead WHERE p.hold = 'parked' AND b.status = 'blocked'`;
/** A parked bead with a question is listed as that question, and one under a parked parent is retried with it. */
const PARKED_ALONE = `${PARKED} AND NOT b.asking AND NOT EXISTS (
  SELECT 1 FROM edges e CROSS JOIN progress q ON q.bead = e.target CROSS JOIN beads above ON above.id = q.bead
  WHERE e.source = b.id AND e.type = 'parent-child' AND q.hold = 'parked' AND above.status = 'blocked')`;
const ASKING = `beads WHERE asking = 1 AND status != 'closed'`;

/** Each is the end of a query, from its tables on. */
const countIn = ({ db }: Store, rows: string): number =>
  db.value<number>(`SELECT count(*) FROM ${rows}`) ?? 0;

export const countAsking = (store: Store): number => countIn(store, ASKING);
export const countParked = (store: Store): number => countIn(store, PARKED);

function questionsOn({ view, progress }: Store, { id, title }: Bead): Question[] {
  return openQuestions(view.thread(id)).map((comment) => ({
    beadId: id,
    title,
    author: comment.author,
    text: bodyOf(comment),
    askedAt: comment.created_at,
    forwardedTo: progress.get(id).questionBead,
  }));
}

/** The oldest first. */
export function questionsOf(store: Store): Question[] {
  const questions = store.view.asking().flatMap(({ bead }) => questionsOn(store, bead));
  return questions.sort((a, b) => Date.parse(a.askedAt) - Date.parse(b.askedAt));
}

function parkedIn({ db }: Store, rows: string, { limit = -1, offset = 0 }): Parked[] {
  const sql = `SELECT json_object('beadId', b.id, 'title', b.doc -> 'title',
    'reason', coalesce(p.doc -> 'reason', json('""')), 'attempts', p.doc -> 'attempts') FROM ${rows} LIMIT ? OFFSET ?`;
  return db.all<Parked>(sql, limit, offset);
}

export function parkedOf(store: Store, range: { limit?: number; offset?: number } = {}): Parked[] {
  return parkedIn(store, PARKED, range);
}

/** Whether such a bead is ready, but has labels that are in no entry of the map. */
export function isUnrouted(agentMap: AgentMap | undefined, kind: Omit<Tally, 'count'>): boolean {
  return kind.state === 'ready' && kind.leaf === 1 && !kind.assignee && agentMap?.route(kind).length === 0;
}

export function unroutedTallies(agentMap: AgentMap | undefined, tallies: Tally[]): Tally[] {
  return tallies.filter((tally) => isUnrouted(agentMap, tally));
}

/** The items of one kind. Counting them is cheap however many there are. */
interface Tray {
  count: number;
  first(limit: number): InboxItem[];
}

const trayOf = (items: InboxItem[]): Tray => ({
  count: items.length,
  first: (limit) => items.slice(0, limit),
});

function branchItems(agentMap: AgentMap | undefined, statuses: RoleStatus[], queue: MergeQueue): InboxItem[] {
  const roles = unique(
    agentMap?.agents.filter((agent) => landsOn(agent, queue)).map(({ role }) => role) ?? [],
  );
  if (roles.length === 0) return [];
  const where = { repo: withoutCredentials(queue.repo), branch: queue.branch, roles };
  const [output, base] = [redTipOutput(queue), queue.survey?.base];
  const items: InboxItem[] = output === undefined ? [] : [{ kind: 'red-base', ...where, output }];
  if (base?.problem) {
    const { kind: problem, message } = base.problem;
    const [unpaused] = statuses.flatMap(({ role, version, pause }) =>
      roles.includes(role) && !pause ? { role, version } : [],
    );
    items.push({ kind: 'base-conflict', ...where, base: base.name, problem, message, unpaused });
  }
  return items;
}

function pausedItem({ role, version, pause, ready, onResume }: RoleStatus): InboxItem[] {
  return pause && onResume ? [{ kind: 'paused', role, version, pause, ready, onResume }] : [];
}

function questionItem(store: Store, agentMap: AgentMap | undefined, bead: Bead): InboxItem {
  const progress = store.progress.get(bead.id);
  return {
    kind: 'question',
    beadId: bead.id,
    title: bead.title,
    version: beadVersion(store, bead.id),
    questions: questionsOn(store, bead).map(({ author, text, askedAt }) => ({ author, text, askedAt })),
    forwardedTo: progress.questionBead,
    parked: isParked(bead, progress) ? progress.reason : undefined,
    nextRun: nextRunOf(agentMap, bead),
  };
}

function traysOf(
  store: Store,
  agentMap: AgentMap | undefined,
  roles: RoleStatus[],
  tallies: Tally[],
): Record<Kind, Tray> {
  const { db, view } = store;
  const branches = store.mergeQueues.all().flatMap((queue) => branchItems(agentMap, roles, queue));
  const [reviews, unrouted] = [reviewsOf(store), unroutedTallies(agentMap, tallies)];
  return {
    'base-conflict': trayOf(branches.filter(({ kind }) => kind === 'base-conflict')),
    'red-base': trayOf(branches.filter(({ kind }) => kind === 'red-base')),
    paused: trayOf(roles.flatMap(pausedItem)),
    question: {
      count: countAsking(store),
      first: (limit) =>
        db
          .all<Bead>(`SELECT doc FROM ${ASKING} ORDER BY ordinal LIMIT ?`, limit)
          .map((bead) => questionItem(store, agentMap, bead)),
    },
    review: {
      count: reviews.length,
      first: (limit) =>
        reviews
          .slice(0, limit)
          .map((each) => ({ kind: 'review', ...each, version: beadVersion(store, each.beadId) })),
    },
    parked: {
      count: countIn(store, PARKED_ALONE),
      first: (limit) =>
        parkedIn(store, PARKED_ALONE, { limit }).map((each) => ({
          kind: 'parked',
          ...each,
          version: beadVersion(store, each.beadId),
          nextRun: nextRunOf(agentMap, requireBead(view, each.beadId)),
        })),
    },
    unrouted: {
      count: unrouted.reduce((sum, { count }) => sum + count, 0),
      first: (limit) =>
        view.unassignedIn(unrouted, limit).map(({ bead: { id, title, labels = [] } }) => ({
          kind: 'unrouted',
          beadId: id,
          title,
          version: beadVersion(store, id),
          labels,
        })),
    },
  };
}

const totalOf = (trays: Record<Kind, Tray>): number =>
  INBOX_KINDS.reduce((sum, kind) => sum + trays[kind].count, 0);

/** For the status, which has the roles and the tallies at hand. */
export function countInbox(...facts: Parameters<typeof traysOf>): number {
  return totalOf(traysOf(...facts));
}

/** All that needs a person, each thing once, with at most `limit` items of a kind. */
export function inboxOf(store: Store, agentMap: AgentMap | undefined, limit = 50): Inbox {
  return store.db.snapshot(() => {
    const tallies = store.view.tallies();
    const trays = traysOf(store, agentMap, roleStatuses(store, agentMap, tallies), tallies);
    return {
      total: totalOf(trays),
      counts: Object.fromEntries(INBOX_KINDS.map((kind) => [kind, trays[kind].count])) as Inbox['counts'],
      items: INBOX_KINDS.flatMap((kind) => trays[kind].first(limit)),
    };
  });
}
