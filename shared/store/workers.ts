import type { WorkerInfo } from '../domain/schemas/fleet.ts';
import type { Database } from './database.ts';

export type SeenWorker = WorkerInfo & { seenAt: number };

const ALIVE = `seen_at + (doc ->> 'leaseMs') > ?`;

/** The workers that have been heard from. */
export class WorkerRegistry {
  constructor(private readonly db: Database) {}

  /** Returns true for a worker that has just come. */
  see(worker: WorkerInfo): boolean {
    const params = [worker.id, Date.now(), JSON.stringify(worker)];
    if (this.db.run('UPDATE workers SET seen_at = ?2, doc = ?3 WHERE id = ?1', ...params) > 0) return false;
    this.db.run(`DELETE FROM workers WHERE NOT (${ALIVE})`, Date.now());
    this.db.run('REPLACE INTO workers VALUES (?, ?, ?)', ...params);
    return true;
  }

  drop(id: string): void {
    this.db.run('DELETE FROM workers WHERE id = ?', id);
  }

  alive(): SeenWorker[] {
    return this.db.all<SeenWorker>(
      `SELECT json_set(doc, '$.seenAt', seen_at) FROM workers WHERE ${ALIVE}`,
      Date.now(),
    );
  }
}
