import type { Records } from '../books/records.ts';
import { iso } from '../support/time.ts';

export interface Pruned {
  /** The last record whose files may be gone. */
  through: number;
  files: number;
  bytes: number;
}

const digestsIn = (source: string, column: string): string =>
  `SELECT value ->> 'sha256' FROM ${source}, json_each(${column}, '$.artifacts')`;

/** Files that no later record names, that no open run has, and that no bead's next run starts from. */
const PRUNABLE = `blobs WHERE used_at < ?1 AND sha256 NOT IN (
  ${digestsIn('evidence', 'body')} WHERE seq > ?2
  UNION ${digestsIn('runs', 'doc')} WHERE open = 1 OR runs.id IN (SELECT doc ->> 'filesFrom' FROM progress))`;

/** Removes the files of runs that were sealed before a time. The records stay, and a new one says what went. */
export function pruneEvidence({ db, evidence }: Records, before: number, by: string, dryRun = false): Pruned {
  const pruned = evidence.extend((append) => {
    const through =
      db.value<number>(`SELECT max(seq) FROM evidence WHERE body ->> 'sealedAt' < ?`, iso(before)) ?? 0;
    const [files, bytes] = db.one<[number, number]>(
      `SELECT json_array(count(*), total(length(bytes))) FROM ${PRUNABLE}`,
      before,
      through,
    ) ?? [0, 0];
    if (files > 0 && !dryRun) {
      append({ kind: 'prune', through, by });
      db.run(`DELETE FROM ${PRUNABLE}`, before, through);
    }
    return { through, files, bytes };
  });
  if (!dryRun) db.exec('PRAGMA main.incremental_vacuum; PRAGMA main.wal_checkpoint(TRUNCATE)');
  return pruned;
}
