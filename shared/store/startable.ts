// The beads that the fleet may start: those with no obstacle.
import type { AgentMap } from '../config/agent-map.ts';
import type { Agent } from '../config/map-entry.ts';
import type { Candidate, Changes, Gate } from '../domain/schemas/fleet.ts';
import { BEAD_AND_PROGRESS, firstObstacleSql } from './obstacles.ts';
import type { Store } from './store.ts';

const STARTABLE = `(${firstObstacleSql('fleet')} IS NULL)`;

const CANDIDATE = `json_object('id', b.id, 'seq', b.seq, 'priority', b.priority, 'createdAt', b.created_at, 'ordinal', b.ordinal,
  'labels', json(b.labels), 'assignee', b.assignee, 'asker', iif(b.state = 'claimed', p.doc ->> '$.claim.label', NULL))`;
const select = (where: string): string => `SELECT ${CANDIDATE} FROM ${BEAD_AND_PROGRESS} WHERE ${where}`;
const IN_ORDER = 'ORDER BY b.priority, b.created_at, b.ordinal';

const PAGE = 5000;
// SQLite uses the partial index beads_in_turn only if the query repeats its `state != 'done'`.
const ANSWERED = `${select(`b.state != 'done' AND b.state = 'claimed' AND ${STARTABLE}`)} ${IN_ORDER}`;
const READY_AFTER = `${select(`b.state != 'done' AND b.state = 'ready' AND (b.priority, b.created_at, b.ordinal) > (?, ?, ?) AND ${STARTABLE}`)}
  ${IN_ORDER} LIMIT ${PAGE}`;
const CHANGED = `${select(`b.seq > ? AND ${STARTABLE}`)} ${IN_ORDER}`;
const OTHERS = `SELECT json_array(b.id, EXISTS (SELECT 1 FROM runs WHERE bead = b.id))
  FROM ${BEAD_AND_PROGRESS} WHERE b.seq > ? AND NOT ${STARTABLE}`;
const ONE = select(`b.id = ? AND ${STARTABLE}`);
const ONE_BY_ID = select(`b.id = ? AND ${firstObstacleSql('fleet-by-id')} IS NULL`);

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

/** `byId`: a person named the bead. */
export function candidate({ db }: Store, id: string, byId = false): Candidate | undefined {
  return db.one<Candidate>(byId ? ONE_BY_ID : ONE, id);
}

export function agentsToWake(agentMap: AgentMap, bead: Candidate): Agent[] {
  const asker = bead.asker === null ? undefined : agentMap.agent(bead.asker);
  return asker ? [asker] : agentMap.route(bead);
}

export function passesGates(gates: readonly Gate[], agent: Agent, beadId: string): boolean {
  return gates.every(({ label, only }) => label !== agent.label || only === beadId);
}
