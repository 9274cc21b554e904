import type { FleetEvent } from '../domain/schemas/events.ts';
import { iso } from '../support/time.ts';
import type { Database } from './database.ts';

/** About 30 MB: months of real agents' work. */
const MAX_EVENTS = 200_000;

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

  dropBefore(time: number): void {
    this.db.run(`DELETE FROM events WHERE doc ->> 'at' < ?`, iso(time));
  }

  /** Drops the oldest events of a log that has outgrown its limit. */
  trim(keep = MAX_EVENTS): void {
    this.db.run('DELETE FROM events WHERE seq <= (SELECT max(seq) FROM events) - ?', keep);
  }
}
