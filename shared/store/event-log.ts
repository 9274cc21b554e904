import type { FleetEvent } from '../domain/schemas/events.ts';
import { iso } from '../support/time.ts';
import type { Database } from './database.ts';
import { IS_UNDELIVERED } from './outboxes.ts';

/** About 30 MB: months of real agents' work. */
const MAX_EVENTS = 200_000;
/** No event is dropped while a receiver of `$notify` has yet to get it. */
const IS_DROPPABLE = `NOT EXISTS (SELECT 1 FROM outboxes WHERE ${IS_UNDELIVERED})`;

type WithoutHeader<Event> = Event extends unknown ? Omit<Event, 'seq' | 'at'> : never;
export type NewEvent = WithoutHeader<FleetEvent>;

/** What has happened in the fleet, in order. A reader remembers the last `seq` that it has seen. */
export class EventLog {
  constructor(private readonly db: Database) {}

  /** Only inside the transaction of the change that it reports, so that neither can exist without the other. */
  append(event: NewEvent): void {
    if (!this.db.inTransaction) throw new Error(`A '${event.type}' event was logged outside a transaction`);
    this.db.run('INSERT INTO events (doc) VALUES (?)', JSON.stringify({ at: iso(), ...event }));
  }

  /** The oldest first. */
  after(seq: number, limit: number): FleetEvent[] {
    const sql = `SELECT json_set(doc, '$.seq', seq) FROM events WHERE seq > ? ORDER BY seq LIMIT ?`;
    return this.db.all<FleetEvent>(sql, seq, limit);
  }

  /** The newest first. */
  flakySince(time: string, limit: number): Extract<FleetEvent, { type: 'flaky' }>[] {
    const sql = `SELECT json_set(doc, '$.seq', seq) FROM events INDEXED BY flaky_events
      WHERE doc ->> 'type' = 'flaky' AND doc ->> 'at' >= ? ORDER BY doc ->> 'at' DESC LIMIT ?`;
    return this.db.all(sql, time, limit);
  }

  latestOf(types: readonly FleetEvent['type'][]): FleetEvent | undefined {
    const sql = `SELECT json_set(doc, '$.seq', seq) FROM events
      WHERE doc ->> 'type' IN (SELECT value FROM json_each(?)) ORDER BY seq DESC LIMIT 1`;
    return this.db.one<FleetEvent>(sql, JSON.stringify(types));
  }

  beadsDoneAfter(seq: number): number {
    const sql = `SELECT count(DISTINCT doc ->> 'beadId') FROM events
      WHERE seq > ? AND doc ->> 'type' = 'run-ended' AND doc ->> 'outcome' = 'done'`;
    return this.db.value<number>(sql, seq) ?? 0;
  }

  /** Drops some of the events from before `time`. Returns how many. */
  dropSomeBefore(time: number): number {
    const some = `SELECT seq FROM events WHERE doc ->> 'at' < ? AND ${IS_DROPPABLE} ORDER BY seq LIMIT 2000`;
    return this.db.run(`DELETE FROM events WHERE seq IN (${some})`, iso(time));
  }

  /** Drops the oldest events of a log that has outgrown its limit. */
  trim(keep = MAX_EVENTS): void {
    this.db.run(
      `DELETE FROM events WHERE seq <= (SELECT max(seq) FROM events) - ? AND ${IS_DROPPABLE}`,
      keep,
    );
  }
}
