import type { Artifact, Run } from '../domain/run.ts';
import type { RecordHeader, RunEntry } from '../domain/schemas/evidence.ts';
import type { ChainLink } from '../domain/schemas/runs.ts';
import { sha256 } from '../support/ids.ts';
import { iso } from '../support/time.ts';
import type { Database } from './database.ts';
import { StoredValue } from './stored-value.ts';

/** Format 2 adds the kind `landing`. */
const EVIDENCE_FORMAT = 2;

/** The files of records up to `through` may be gone from here on. */
export interface PruneEntry {
  kind: 'prune';
  through: number;
  by: string;
}

export type EvidenceRecord = RecordHeader & (RunEntry | PruneEntry);

export function runEntry(kind: RunEntry['kind'], run: Run, artifacts: Artifact[]): RunEntry {
  const { id, beadId, role, runner, attempt, session, createdAt, startedAt, finishedAt } = run;
  const { outcome, failure, usage, closeReason, text, trace } = run;
  const identity = { id, beadId, role, runner, actor: run.claim?.actor, attempt, session };
  return {
    kind,
    run: { ...identity, createdAt, startedAt, finishedAt, outcome, failure, usage, closeReason, text, trace },
    serviceId: run.worker,
    skills: run.skills ?? { commitId: null, version: null },
    artifacts,
  };
}

/** A chain, with the database that holds it and the runs. */
export interface EvidenceStore {
  db: Database;
  evidence: EvidenceChain;
}

/** Records, each chained to the one before it, and the files that they name, all kept by SHA-256. */
export class EvidenceChain {
  /** Kept apart from the records, so that the removal of the last ones shows. */
  readonly head: StoredValue<ChainLink>;

  constructor(private readonly db: Database) {
    this.head = new StoredValue(db, 'evidence-head');
  }

  /** Lends `work` a function that appends a record. All is on disk when this returns. */
  extend<T>(work: (append: (entry: RunEntry | PruneEntry) => ChainLink) => T): T {
    return this.db.durably(() => {
      let head = this.head.get();
      const result = work((entry) => {
        const seq = (head?.seq ?? 0) + 1;
        const record: EvidenceRecord = {
          format: EVIDENCE_FORMAT,
          seq,
          previous: head?.sha256 ?? null,
          sealedAt: iso(),
          ...entry,
        };
        const body = JSON.stringify(record);
        head = { seq, sha256: sha256(body) };
        this.db.run(
          'INSERT INTO evidence VALUES (?, ?, ?, ?)',
          seq,
          head.sha256,
          'run' in entry ? entry.run.id : undefined,
          body,
        );
        return head;
      });
      if (head) this.head.set(head);
      return result;
    });
  }

  keep(name: string, bytes: Buffer, executable = false): Artifact {
    const digest = sha256(bytes);
    const sql = `INSERT INTO blobs VALUES (?1, ?2, coalesce(?3, x'')) ON CONFLICT DO UPDATE SET used_at = ?2`;
    this.db.run(sql, digest, Date.now(), bytes);
    return { name, sha256: digest, sizeBytes: bytes.length, ...(executable && { executable }) };
  }

  record(seq: number): EvidenceRecord | undefined {
    return this.db.one<EvidenceRecord>('SELECT body FROM evidence WHERE seq = ?', seq);
  }

  artifactsOf(seq: number): Artifact[] {
    return this.db.one<Artifact[]>(`SELECT body -> 'artifacts' FROM evidence WHERE seq = ?`, seq) ?? [];
  }

  /** The exact bytes that have this digest: a file, or a record. */
  bytes(digest: string): Buffer | undefined {
    const sql =
      'SELECT bytes FROM blobs WHERE sha256 = ?1 UNION ALL SELECT CAST(body AS BLOB) FROM evidence WHERE sha256 = ?1';
    return this.db.value<Buffer>(sql, digest);
  }
}
