// Which beads the fleet may start. The watcher's feed and the claim both ask here, so they cannot disagree.
import type { Routable, AgentMap } from '../config/agent-map.ts';
import type { Agent } from '../config/map-entry.ts';
import { STAMP } from '../domain/bead.ts';
import { CUT_SHORT } from './runs.ts';
import type { Store } from './store.ts';

export interface Candidate extends Routable {
  id: string;
  /** Rises with each change of the bead. */
  seq: number;
  priority: number;
  createdAt: number;
  /** Rises with each new bead. */
  ordinal: number;
  /** For a bead whose question has been answered: the label of the agent that asked. */
  asker: string | null;
}

export interface Changes {
  /** In the order of work. */
  candidates: Candidate[];
  /** Changed beads that may not start, each with whether the fleet has ever run it. */
  others: [id: string, ran: 0 | 1][];
}

const FROM = 'beads b LEFT JOIN progress p ON p.bead = b.id';

/** A bead that an agent made waits for that run to end and, if it was cut short, until its bead is closed or handed on. */
const MAKER_AT_WORK = `SELECT r.bead FROM runs r WHERE r.id = b.origin AND (r.open = 1 OR ${CUT_SHORT} AND EXISTS (
  SELECT 1 FROM progress q CROSS JOIN beads m ON m.id = q.bead WHERE q.bead = r.bead AND m.family = 'none'
    AND (m.state IN ('ready', 'claimed') OR m.status = 'blocked' AND NOT m.held) AND q.hold IS NOT 'waiting') AND NOT EXISTS (
  SELECT 1 FROM runs later WHERE later.bead = r.bead AND later.ordinal > r.ordinal AND later.doc ->> 'outcome' = 'handed-off'))`;

const mayStart = (unlessHeld: string): string => `
  CASE b.state
    WHEN 'ready' THEN (b.family = 'none' OR b.family = 'closed' AND p.doc ->> 'unfinished' IS true)
      AND p.hold IS NOT '${unlessHeld}' AND NOT (b.origin IS NOT NULL AND EXISTS (${MAKER_AT_WORK}))
    WHEN 'claimed' THEN p.hold IS 'waiting' AND NOT b.asking AND NOT b.held AND b.family != 'open'
      AND b.assignee IS p.doc ->> '$.claim.actor' AND b.doc ->> '$.metadata.${STAMP.claim}' IS p.doc ->> '$.claim.stamp'
    ELSE false END`;
const IDLE = 'NOT EXISTS (SELECT 1 FROM runs WHERE bead = b.id AND open = 1)';
const STARTABLE = `(${mayStart('backoff')} AND ${IDLE})`;

const CANDIDATE = `json_object('id', b.id, 'seq', b.seq, 'priority', b.priority, 'createdAt', b.created_at, 'ordinal', b.ordinal,
  'labels', json(b.labels), 'assignee', b.assignee, 'asker', iif(b.state = 'claimed', p.doc ->> '$.claim.label', NULL))`;
const select = (where: string): string => `SELECT ${CANDIDATE} FROM ${FROM} WHERE ${where}`;
const IN_ORDER = 'ORDER BY b.priority, b.created_at, b.ordinal';

const PAGE = 5000;
const ANSWERED = `${select(`b.state != 'done' AND b.state = 'claimed' AND ${STARTABLE}`)} ${IN_ORDER}`;
const READY_AFTER = `${select(`b.state != 'done' AND b.state = 'ready' AND (b.priority, b.created_at, b.ordinal) > (?, ?, ?) AND ${STARTABLE}`)}
  ${IN_ORDER} LIMIT ${PAGE}`;
const CHANGED = `${select(`b.seq > ? AND ${STARTABLE}`)} ${IN_ORDER}`;
const OTHERS = `SELECT json_array(b.id, EXISTS (SELECT 1 FROM runs WHERE bead = b.id))
  FROM ${FROM} WHERE b.seq > ? AND NOT ${STARTABLE}`;
const ONE = select(`b.id = ? AND ${STARTABLE}`);
const ONE_DESPITE_BACKOFF = select(`b.id = ? AND ${mayStart('')} AND ${IDLE}`);

/** What has changed after `seq`, unless that is more than a few pages. */
export function changesSince({ db, view }: Store, seq: number): Changes | undefined {
  if (view.seq() - seq > 4 * PAGE) return undefined;
  return { candidates: db.all<Candidate>(CHANGED, seq), others: db.all(OTHERS, seq) };
}

/** A page of all the beads that may start, so that no service holds them all at once. `last` is set if more follow. */
export function candidatesAfter(
  { db }: Store,
  after?: Candidate,
): { candidates: Candidate[]; last?: Candidate } {
  const ready = db.all<Candidate>(
    READY_AFTER,
    after?.priority ?? -1,
    after?.createdAt ?? 0,
    after?.ordinal ?? 0,
  );
  return { candidates: after ? ready : [...db.all<Candidate>(ANSWERED), ...ready], last: ready[PAGE - 1] };
}

export function* allCandidates(store: Store): Generator<Candidate> {
  let last: Candidate | undefined;
  do {
    const page = candidatesAfter(store, last);
    yield* page.candidates;
    last = page.last;
  } while (last);
}

export function candidate({ db }: Store, id: string, despiteBackoff = false): Candidate | undefined {
  return db.one<Candidate>(despiteBackoff ? ONE_DESPITE_BACKOFF : ONE, id);
}

/** The bead whose agent made this one, for as long as that keeps this one from starting. */
export function makerAtWork({ db }: Store, id: string): string | undefined {
  return db.value<string>(`SELECT (${MAKER_AT_WORK}) FROM beads b WHERE b.id = ?`, id);
}

export function agentsToWake(agentMap: AgentMap, bead: Candidate): Agent[] {
  const asker = bead.asker === null ? undefined : agentMap.agent(bead.asker);
  return asker ? [asker] : agentMap.route(bead);
}
