// What makes a request safe to repeat when its answer was lost.
import type { Database } from '../../shared/store/database.ts';
import { DAY } from '../../shared/support/time.ts';
import type { WritableStore } from './writable-store.ts';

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

export function forgetOldRequests(db: Database): void {
  db.run('DELETE FROM requests WHERE at < ?', Date.now() - DAY);
}

/** Adds a comment unless reading back shows that an earlier try of this request did. The caller holds the lock. */
export async function commentOnce(
  { db, ledger, view }: WritableStore,
  request: string,
  { id, text, actor }: { id: string; text: string; actor: string },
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
  await ledger.comment(id, text, actor);
}
