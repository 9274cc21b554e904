// The one definition of whether a bead can start. The watcher's feed, every claim and `why` follow from this table.
import { STAMP } from '../domain/bead.ts';
import { reviewRequestOf } from '../domain/review.ts';
import type { Database } from './database.ts';
import { CUT_SHORT } from './runs.ts';

/**
 * Who wants the bead: the `fleet` or a `person`, which includes their scripts. Fewer obstacles stop
 * either when a person has named the bead.
 */
export type Claimant = 'fleet' | 'fleet-by-id' | 'person' | 'person-by-id';

const FLEET: Claimant[] = ['fleet', 'fleet-by-id'];
const PEOPLE: Claimant[] = ['person', 'person-by-id'];
const EVERYONE = [...FLEET, ...PEOPLE];

/** The tables that the conditions read. */
export const BEAD_AND_PROGRESS = 'beads b LEFT JOIN progress p ON p.bead = b.id';

/** A bead that an agent made waits for that run to end, for its work to land and, if it was cut short, until its bead is closed or handed on. A review of that work does not. */
const MAKER_AT_WORK = `SELECT r.bead FROM runs r WHERE r.id = b.origin AND b.request IS NOT r.id || '${reviewRequestOf('')}' AND (r.open = 1 OR r.doc ->> 'outcome' = 'submitted' OR ${CUT_SHORT} AND EXISTS (
  SELECT 1 FROM progress q CROSS JOIN beads m ON m.id = q.bead WHERE q.bead = r.bead AND m.family = 'none'
    AND (m.state IN ('ready', 'claimed') OR m.status = 'blocked' AND NOT m.held) AND q.hold IS NOT 'waiting') AND NOT EXISTS (
  SELECT 1 FROM runs later WHERE later.bead = r.bead AND later.ordinal > r.ordinal AND later.doc ->> 'outcome' = 'handed-off'))`;

/** A revert holds no claim, so a person can reopen its bead while it is moving the branch. */
const BEING_REVERTED = `EXISTS (SELECT 1 FROM runs WHERE bead = b.id AND doc ->> 'outcome' = 'submitted')`;

/** The fleet keeps its claim on a bead whose agent has asked a question. */
const KEPT_FOR_ANSWER = `p.hold IS 'waiting' AND b.status = 'in_progress' AND b.assignee IS p.doc ->> '$.claim.actor'
  AND b.doc ->> '$.metadata.${STAMP.claim}' IS p.doc ->> '$.claim.stamp'`;

/**
 * Each row is a code, whom it stops, and its condition. The first row that holds is the bead's obstacle.
 * The compiler asks for a new code's words in the refusals and in `why`. If a condition reads another
 * table, a change there must touch the bead, so that the watcher looks at it again.
 */
const OBSTACLES = [
  ['closed', EVERYONE, `b.state = 'done'`],
  ['running', FLEET, 'EXISTS (SELECT 1 FROM runs WHERE bead = b.id AND open = 1)'],
  ['landing', FLEET, `p.hold IS 'landing' OR ${BEING_REVERTED}`],

  ['claimed', PEOPLE, `b.state = 'claimed'`],
  ['claimed', FLEET, `b.state = 'claimed' AND NOT (${KEPT_FOR_ANSWER})`],
  ['waiting', FLEET, `b.state = 'claimed' AND b.asking`],
  ['blocked-since-asking', FLEET, `b.state = 'claimed' AND (b.held OR b.family = 'open')`],

  ['parked', FLEET, `b.status = 'blocked' AND p.hold IS 'parked'`],
  ['not-work', EVERYONE, `b.state = 'other'`],
  ['set-aside', EVERYONE, `b.state = 'blocked' AND b.status != 'open'`],
  ['blocked', EVERYONE, `b.state = 'blocked'`],

  // The fleet takes any assignee that the agent map knows, which is a matter of routing.
  ['assigned', PEOPLE, `b.assignee NOT IN ('', ?)`],
  ['children', ['person'], `b.family != 'none'`],
  [
    'children',
    FLEET,
    `b.state = 'ready' AND (b.family = 'open' OR b.family = 'closed' AND p.doc ->> 'unfinished' IS NOT true)`,
  ],
  ['held', FLEET, `b.state = 'ready' AND b.origin IS NOT NULL AND EXISTS (${MAKER_AT_WORK})`],
  ['conflict', ['fleet'], `b.state = 'ready' AND p.hold IS 'conflict'`],
  ['backoff', ['fleet'], `b.state = 'ready' AND p.hold IS 'backoff'`],
] as const satisfies [string, Claimant[], string][];

export type Obstacle = (typeof OBSTACLES)[number][0];

/** SQL over BEAD_AND_PROGRESS for the first obstacle, or NULL. For a person it has one parameter: their name. */
export function firstObstacleSql(claimant: Claimant): string {
  const cases = OBSTACLES.filter(([, stops]) => stops.some((stopped) => stopped === claimant)).map(
    ([code, , condition]) => `WHEN ${condition} THEN '${code}'`,
  );
  return `CASE ${cases.join(' ')} END`;
}

const OF_ONE_BEAD = Object.fromEntries(
  EVERYONE.map((claimant) => [
    claimant,
    `SELECT ${firstObstacleSql(claimant)} FROM ${BEAD_AND_PROGRESS} WHERE b.id = ?`,
  ]),
) as Record<Claimant, string>;

/** What stops the fleet from starting a bead that exists. */
export function obstacleToFleet(db: Database, id: string, byId = false): Obstacle | undefined {
  return db.value<Obstacle>(OF_ONE_BEAD[byId ? 'fleet-by-id' : 'fleet'], id);
}

/** What stops a person from claiming a bead that exists. */
export function obstacleToPerson(
  db: Database,
  id: string,
  actor: string,
  byId = false,
): Obstacle | undefined {
  return db.value<Obstacle>(OF_ONE_BEAD[byId ? 'person-by-id' : 'person'], actor, id);
}

/** For a bead that is `held`: the bead whose agent made it. */
export function makerAtWork(db: Database, id: string): string | undefined {
  return db.value<string>(`SELECT (${MAKER_AT_WORK}) FROM beads b WHERE b.id = ?`, id);
}
