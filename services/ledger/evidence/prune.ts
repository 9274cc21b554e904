import { WORK_FOLDERS } from '../../../shared/domain/run.ts';
import type { Pruned, Pruning } from '../../../shared/domain/schemas/evidence.ts';
import type { EvidenceStore } from '../../../shared/store/evidence.ts';
import { iso } from '../../../shared/support/time.ts';

const digestsIn = (source: string, column: string): string =>
  `SELECT value ->> 'sha256' FROM ${source}, json_each(${column}, '$.artifacts')`;
const IS_WORK = WORK_FOLDERS.map((folder) => `value ->> 'name' GLOB '${folder}*'`).join(' OR ');

/** Files that no later record names, that no open or submitted run has, and that no bead's next run starts from. */
const PRUNABLE = `blobs WHERE used_at < ?1 AND sha256 NOT IN (
  ${digestsIn('evidence', 'body')} WHERE seq > ?2 OR NOT ?3 AND (${IS_WORK})
  UNION ${digestsIn('runs', 'doc')} WHERE open = 1 OR doc ->> 'outcome' = 'submitted' OR runs.id IN (SELECT doc ->> 'filesFrom' FROM progress)
  UNION SELECT value ->> 'sha256' FROM runs, json_each(doc, '$.landing.logs'))`;

/** Removes the files of old runs. The records stay, and a new one says what went. */
export function pruneEvidence(
  { db, evidence }: EvidenceStore,
  { before, work = false, dryRun }: Pruning,
  by: string,
): Pruned {
  const pruned = evidence.extend((append) => {
    const through =
      db.value<number>(`SELECT max(seq) FROM evidence WHERE body ->> 'sealedAt' < ?`, iso(before)) ?? 0;
    const params = [before, through, Number(work)];
    const [files, bytes] = db.one<[number, number]>(
      `SELECT json_array(count(*), total(length(bytes))) FROM ${PRUNABLE}`,
      ...params,
    ) ?? [0, 0];
    if (files > 0 && !dryRun) {
      append({ kind: 'prune', through, by });
      // Overwritten, since a file may be pruned for what it holds.
      db.exec('PRAGMA main.secure_delete = ON');
      db.run(`DELETE FROM ${PRUNABLE}`, ...params);
      db.exec('PRAGMA main.secure_delete = OFF');
    }
    return { through, files, bytes };
  });
  if (!dryRun) db.exec('PRAGMA main.incremental_vacuum; PRAGMA main.wal_checkpoint(TRUNCATE)');
  return pruned;
}
