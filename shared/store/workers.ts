import type { WorkerInfo } from '../domain/schemas/fleet.ts';
import type { Database } from './database.ts';
import { ageOf, leaseClock } from './lease-clock.ts';

/** `seenAt` is in epoch ms. */
export type SeenWorker = WorkerInfo & { seenAt: number };

/** The workers that have been heard from. */
export class WorkerRegistry {
  constructor(private readonly db: Database) {}

  /** Returns true for a worker that has just come. */
  see(worker: WorkerInfo): boolean {
    const params = [worker.id, leaseClock(), JSON.stringify(worker)];
    if (this.db.run('UPDATE workers SET seen_at = ?2, doc = ?3 WHERE id = ?1', ...params) > 0) return false;
    const alive = JSON.stringify(this.alive().map(({ id }) => id));
    this.db.run('DELETE FROM workers WHERE id NOT IN (SELECT value FROM json_each(?))', alive);
    this.db.run('REPLACE INTO workers VALUES (?, ?, ?)', ...params);
    return true;
  }

  drop(id: string): void {
    this.db.run('DELETE FROM workers WHERE id = ?', id);
  }

  alive(): SeenWorker[] {
    return this.db
      .all<[WorkerInfo, number]>('SELECT json_array(json(doc), seen_at) FROM workers')
      .flatMap(([worker, stamp]) => {
        const silentMs = ageOf(stamp);
        return silentMs < worker.leaseMs ? [{ ...worker, seenAt: Date.now() - silentMs }] : [];
      });
  }
}
