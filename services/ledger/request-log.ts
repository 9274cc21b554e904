// What makes a request safe to repeat when its answer was lost.
import type { Database } from '../../shared/store/database.ts';
import { DAY } from '../../shared/support/time.ts';
import type { WritableStore } from './writable-store.ts';

const ALWAYS_KEPT = 1000;

export function recall<T>(db: Database, request: string): T | undefined {
  return db.one<T>('SELECT doc FROM requests WHERE id = ?', request);
}

export function memorize(db: Database, request: string, value: unknown): void {
  db.run('REPLACE INTO requests VALUES (?, ?, ?)', request, Date.now(), JSON.stringify(value));
}

/** The answer to a request that has been carried out to its end. */
export function keptAnswer<T>(db: Database, request: string): { result: T } | undefined {
  return recall<{ answer?: { result: T } }>(db, request)?.answer;
}

export function keepAnswer(db: Database, request: string, result: unknown): void {
  if (!keptAnswer(db, request)) memorize(db, request, { answer: { result } });
}

/** The latest stay whatever their time says: after a jump of the clock, one that is still being repeated looks old. */
export function forgetOldRequests(db: Database): void {
  const sql = 'DELETE FROM requests WHERE at < ? AND rowid <= (SELECT max(rowid) FROM requests) - ?';
  db.run(sql, Date.now() - DAY, ALWAYS_KEPT);
}

/** Adds a comment unless reading back shows that an earlier try of this request did. The caller holds the lock. */
export async function commentOnce(
  { db, ledger, view }: WritableStore,
  request: string,
  { id, text, actor, unread }: { id: string; text: string; actor: string; unread?: boolean },
): Promise<void> {
  const key = `${request} comment`;
  await ledger.loadThreads([id]);
  const thread = view.thread(id);
  const before = recall<number>(db, key);
  if (before === undefined) memorize(db, key, thread.length);
  else if (
    thread.slice(before).some((comment) => comment.author === actor && comment.text.trim() === text.trim())
  )
    return;
  await ledger.comment(id, text, actor, { unread });
}
