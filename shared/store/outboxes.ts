// What each receiver of `$notify` has yet to get. An outbox holds no events: it is a place in the event log.
import type { FleetEvent } from '../domain/schemas/events.ts';
import type { Database } from './database.ts';

/**
 * The condition under which a row of `events` waits in a row of `outboxes`. A question that another role
 * answers needs no person.
 */
export const IS_UNDELIVERED = `events.seq > outboxes.delivered
  AND events.doc ->> 'type' IN (SELECT value FROM json_each(outboxes.types))
  AND events.doc ->> 'forwardedTo' IS NULL`;

const UNDELIVERED = `outboxes JOIN events ON ${IS_UNDELIVERED} WHERE receiver = ?`;
const END_OF_LOG = '(SELECT coalesce(max(seq), 0) FROM events)';

export interface DeliveryProblem {
  receiver: string;
  message: string;
  /** How many events waited when it was met. */
  waiting: number;
}

export class Outboxes {
  constructor(private readonly db: Database) {}

  /**
   * Keeps an outbox for these receivers and no others. A new one starts at the end of the log.
   * Returns those that were removed while events still waited in them.
   */
  keepFor(receivers: readonly { name: string; events: readonly string[] }[]): [string, number][] {
    return this.db.transaction(() => {
      const removed = this.db
        .all<string>('SELECT json_quote(receiver) FROM outboxes')
        .filter((receiver) => !receivers.some(({ name }) => name === receiver))
        .map((receiver): [string, number] => [receiver, this.count(receiver)]);
      for (const [receiver] of removed) this.db.run('DELETE FROM outboxes WHERE receiver = ?', receiver);
      for (const { name, events } of receivers) {
        this.db.run(
          `INSERT INTO outboxes (receiver, types, delivered) VALUES (?1, ?2, ${END_OF_LOG})
           ON CONFLICT DO UPDATE SET types = ?2`,
          name,
          JSON.stringify(events),
        );
      }
      return removed.filter(([, waiting]) => waiting > 0);
    });
  }

  /** How many events wait, counting no further than `limit`. */
  count(receiver: string, limit = -1): number {
    const sql = `SELECT count(*) FROM (SELECT 1 FROM ${UNDELIVERED} LIMIT ?)`;
    return this.db.value<number>(sql, receiver, limit) ?? 0;
  }

  /** Moves an empty outbox past the events that its receiver does not want, so that they are not read again. */
  skipUnwanted(receiver: string): void {
    const behind = `receiver = ? AND delivered < ${END_OF_LOG}`;
    // Nearly always a read can tell that there is nothing to do, without taking the database's write lock.
    if (!this.db.value(`SELECT 1 FROM outboxes WHERE ${behind}`, receiver)) return;
    this.db.run(
      `UPDATE outboxes SET delivered = ${END_OF_LOG}, sending = NULL
       WHERE ${behind} AND NOT EXISTS (SELECT 1 FROM events WHERE ${IS_UNDELIVERED})`,
      receiver,
    );
  }

  /** Makes a message of the oldest events that wait. It keeps exactly these until it is delivered. */
  startMessage(receiver: string, size: number): void {
    const sql = `SELECT max(seq) FROM (SELECT seq FROM ${UNDELIVERED} ORDER BY seq LIMIT ?)`;
    const last = this.db.value<number>(sql, receiver, size);
    this.db.run('UPDATE outboxes SET sending = ? WHERE receiver = ?', last, receiver);
  }

  /** The events of the message that has been started and not delivered; none if there is no such message. */
  message(receiver: string): FleetEvent[] {
    const sql = `SELECT json_set(doc, '$.seq', seq) FROM ${UNDELIVERED} AND seq <= sending ORDER BY seq`;
    return this.db.all<FleetEvent>(sql, receiver);
  }

  /** The oldest events that wait behind the one with this `seq`. */
  waitingAfter(receiver: string, seq: number, limit: number): FleetEvent[] {
    const sql = `SELECT json_set(doc, '$.seq', seq) FROM ${UNDELIVERED} AND seq > ? ORDER BY seq LIMIT ?`;
    return this.db.all<FleetEvent>(sql, receiver, seq, limit);
  }

  markDelivered(receiver: string): void {
    const sql = `UPDATE outboxes SET delivered = coalesce(sending, delivered), sending = NULL, problem = NULL
      WHERE receiver = ?`;
    this.db.durably(() => this.db.run(sql, receiver));
  }

  /** Without a message, it clears the receiver's problem. */
  setProblem(receiver: string, message?: string): void {
    const problem = message && JSON.stringify({ receiver, message, waiting: this.count(receiver) });
    this.db.run('UPDATE outboxes SET problem = ? WHERE receiver = ?', problem, receiver);
  }

  problems(): DeliveryProblem[] {
    return this.db.all<DeliveryProblem>('SELECT problem FROM outboxes WHERE problem IS NOT NULL');
  }
}
