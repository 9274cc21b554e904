// Removes the files of old runs in small steps, so that it needs little room and a running fleet goes on.
import { isWorkFile, type Artifact } from '../../../shared/domain/run.ts';
import type { Pruned, Pruning } from '../../../shared/domain/schemas/evidence.ts';
import type { Database } from '../../../shared/store/database.ts';
import type { Store } from '../../../shared/store/store.ts';
import { Pace } from '../../../shared/support/pace.ts';
import { iso } from '../../../shared/support/time.ts';
import { Shrinker } from './shrinker.ts';

const STEP = { files: 200, bytes: 8 * 2 ** 20 };

const RECORDS = `SELECT json_array(seq, body ->> 'sealedAt', body -> 'artifacts') FROM evidence WHERE seq > ? ORDER BY seq`;
const OLD_FILES = `SELECT json_array(rowid, sha256, length(bytes)) FROM blobs WHERE rowid > ?1 AND used_at < ?2 ORDER BY rowid`;
/** For each run, the files that it may still use: its own while it is under way or a next run starts from them, and its checks' logs. */
const FILES_IN_USE = `SELECT json_array(ordinal, doc -> '$.landing.logs', CASE
  WHEN open = 1 OR doc ->> 'outcome' = 'submitted' OR id IN (SELECT doc ->> 'filesFrom' FROM progress) THEN doc -> 'artifacts' END)
  FROM runs WHERE ordinal > ? ORDER BY ordinal`;

/** The last of the old records, and the digests of the files that stay whatever their age. */
async function survey(
  db: Database,
  { before, work }: Pruning,
): Promise<{ through: number; needed: Set<string> }> {
  const pace = new Pace();
  const needed = new Set<string>();
  // Runs come first, so that one which is sealed meanwhile is found among the records.
  for (const [, logs, own] of db.scan<[number, Artifact[] | null, Artifact[] | null]>(FILES_IN_USE, 0)) {
    for (const { sha256 } of [...(logs ?? []), ...(own ?? [])]) needed.add(sha256);
    if (pace.isDue) await pace.rest();
  }
  const time = iso(before);
  let [through, isOld] = [0, true];
  for (const [seq, sealedAt, files] of db.scan<[number, string, Artifact[] | null]>(RECORDS, 0)) {
    isOld &&= sealedAt < time;
    if (isOld) through = seq;
    for (const file of files ?? []) if (!isOld || (!work && isWorkFile(file))) needed.add(file.sha256);
    if (pace.isDue) await pace.rest();
  }
  return { through, needed };
}

interface Step {
  digests: string[];
  bytes: number;
}

function* stepsOf(db: Database, before: number, needed: ReadonlySet<string>): Generator<Step> {
  let step: Step = { digests: [], bytes: 0 };
  for (const [, digest, bytes] of db.scan<[number, string, number]>(OLD_FILES, 0, before)) {
    if (needed.has(digest)) continue;
    step.digests.push(digest);
    step.bytes += bytes;
    if (step.digests.length < STEP.files && step.bytes < STEP.bytes) continue;
    yield step;
    step = { digests: [], bytes: 0 };
  }
  if (step.digests.length > 0) yield step;
}

/** The records stay, and a new one says what went. If this is cut short, all still verifies, and a repeat does the rest. */
export async function pruneEvidence(store: Store, pruning: Pruning, by: string): Promise<Pruned> {
  const { db, evidence, eventLog } = store;
  const { before, dryRun } = pruning;
  const { through, needed } = await survey(db, pruning);
  const pruned = { through, files: 0, bytes: 0 };
  const shrinker = new Shrinker(store);
  for (const { digests, bytes } of stepsOf(db, before, needed)) {
    if (!dryRun) {
      if (pruned.files === 0) evidence.extend((append) => append({ kind: 'prune', through, by }));
      // A run may have kept the same bytes again since the survey, which renews `used_at`.
      const sql = 'DELETE FROM blobs WHERE used_at < ? AND sha256 IN (SELECT value FROM json_each(?))';
      await shrinker.remove(() => db.run(sql, before, JSON.stringify(digests)));
    }
    pruned.files += digests.length;
    pruned.bytes += bytes;
  }
  if (dryRun) return pruned;
  while ((await shrinker.remove(() => eventLog.dropSomeBefore(before))) > 0);
  await shrinker.finish();
  return pruned;
}
