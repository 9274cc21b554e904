// Checks the chain, its files and the runs against one another. docs/evidence.md says what that proves.
import type { Run } from '../../../shared/domain/run.ts';
import type { Fault, Verification } from '../../../shared/domain/schemas/evidence.ts';
import type { ChainLink } from '../../../shared/domain/schemas/runs.ts';
import type { Database } from '../../../shared/store/database.ts';
import {
  runEntry,
  type EvidenceChain,
  type EvidenceRecord,
  type EvidenceStore,
} from '../../../shared/store/evidence.ts';
import { sha256 } from '../../../shared/support/ids.ts';
import { Pace } from '../../../shared/support/pace.ts';
import { tryJson } from '../../../shared/support/text.ts';

type Row = [seq: number, digest: string, runId: string | null];

const RECORDS = 'SELECT json_array(seq, sha256, run) FROM evidence WHERE seq > ?1 AND seq <= ?2 ORDER BY seq';
const RUNS = 'SELECT json_array(ordinal, id) FROM runs WHERE ordinal > ? ORDER BY ordinal';

export function faultOfFile(evidence: EvidenceChain, digest: string): 'removed' | 'altered' | undefined {
  const bytes = evidence.bytes(digest);
  return bytes ? (sha256(bytes) === digest ? undefined : 'altered') : 'removed';
}

/** What a record has sealed of a run. Cleanup comes after sealing, so the trace counts only up to its finish. */
function fingerprint({ run, artifacts }: Pick<ReturnType<typeof runEntry>, 'run' | 'artifacts'>): string {
  return JSON.stringify([{ ...run, trace: run.trace.filter(({ type }) => type !== 'cleanup') }, artifacts]);
}

/** It holds one record, run or file at a time, and remembers only which it has seen. */
class Audit {
  readonly faults: Fault[] = [];
  readonly files = new Map<string, ReturnType<typeof faultOfFile>>();
  /** The records that no run has yet been found to name. */
  readonly #unclaimed = new Set<number>();
  readonly #pace = new Pace();
  readonly #pruned = { through: 0, knownAt: 0 };
  last: ChainLink | undefined;
  records = 0;

  constructor(
    private readonly db: Database,
    private readonly evidence: EvidenceChain,
  ) {}

  /** Lets a ledger service which does this go on answering. */
  async rest(): Promise<void> {
    if (this.#pace.isDue) await this.#pace.rest();
  }

  async record([seq, stated, owner]: Row): Promise<void> {
    const runId = owner ?? undefined;
    const fault = (message: string): void => void this.faults.push({ runId, seq, message });
    const record = this.#soundRecord(seq, stated);
    const expected = (this.last?.seq ?? 0) + 1;
    if (seq > expected) this.gap(expected, seq - 1);
    if (!record) fault(`Record ${seq} was altered.`);
    else if (record.seq !== seq) fault(`Record ${seq} was moved here from place ${record.seq}.`);
    else if (seq === expected && record.previous !== (this.last?.sha256 ?? null))
      fault(`Record ${seq} does not follow the record before it, so one of the two was replaced.`);
    this.last = { seq, sha256: stated };
    this.records++;
    if (record?.kind === 'prune') return;
    this.#unclaimed.add(seq);
    for (const { name, sha256: digest } of record?.artifacts ?? []) {
      if (!this.files.has(digest)) this.files.set(digest, faultOfFile(this.evidence, digest));
      const fate = this.files.get(digest);
      if (fate === 'altered' || (fate && !this.#wasPruned(seq))) fault(`Its file ${name} was ${fate}.`);
      await this.rest();
    }
  }

  gap(from: number, to: number): void {
    this.faults.push({
      seq: from,
      message: from === to ? `Record ${from} was removed.` : `Records ${from} to ${to} were removed.`,
    });
  }

  /** `sealedSince` tells the records that were added while the audit went on. */
  run(runId: string, sealedSince: (seq: number) => boolean): void {
    const fault = (message: string, seq?: number): void => void this.faults.push({ runId, seq, message });
    // As bytes, since a damaged entry need not be text.
    const doc = this.db.value<Buffer>('SELECT CAST(doc AS BLOB) FROM runs WHERE id = ?', runId);
    // It was an intent to claim that has come to nothing meanwhile.
    if (!doc) return;
    const run = tryJson(doc.toString()) as Run | undefined;
    if (!run?.evidence) return fault('Its entry among the runs was altered.');
    if (run.outcome && run.evidence.length === 0) fault('It has ended, but names no record.');
    // A landing seals the run again, so only its last seal shows it as it is now.
    let isCompared = false;
    for (const { seq, sha256: digest } of run.evidence.toReversed()) {
      if (sealedSince(seq)) isCompared = true;
      else if (!this.#unclaimed.delete(seq)) fault(`Its record, ${seq}, was removed.`, seq);
      else if (this.db.value('SELECT sha256 FROM evidence WHERE seq = ?', seq) !== digest) {
        fault(`Its record, ${seq}, was replaced or moved.`, seq);
        isCompared = true;
      } else if (!isCompared) {
        const record = this.#soundRecord(seq, digest);
        if (record?.kind === 'salvage' || record?.kind === 'prune') continue;
        if (record && fingerprint(record) !== fingerprint(runEntry('run', run, run.artifacts)))
          fault(`Its entry among the runs differs from its record, ${seq}.`, seq);
        isCompared = true;
      }
    }
  }

  orphans(): Fault[] {
    return [...this.#unclaimed].map((seq) => ({
      runId: this.db.value<string>('SELECT run FROM evidence WHERE seq = ?', seq),
      seq,
      message: `No run names record ${seq} any more.`,
    }));
  }

  /** Undefined if its bytes do not have this digest. */
  #soundRecord(seq: number, digest: string): EvidenceRecord | undefined {
    const body = this.db.value<Buffer>('SELECT CAST(body AS BLOB) FROM evidence WHERE seq = ?', seq);
    return body && sha256(body) === digest ? (tryJson(body.toString()) as EvidenceRecord) : undefined;
  }

  /** Whether a later record says that this one's files may be gone. It may have been added while the audit went on. */
  #wasPruned(seq: number): boolean {
    const pruned = this.#pruned;
    if (seq <= pruned.through) return true;
    const from = pruned.knownAt;
    pruned.knownAt = this.db.value<number>('SELECT max(seq) FROM evidence') ?? 0;
    for (const [at, digest] of this.db.all<Row>(
      'SELECT json_array(seq, sha256) FROM evidence WHERE seq > ? AND run IS NULL',
      from,
    )) {
      const record = this.#soundRecord(at, digest);
      if (record?.kind === 'prune') pruned.through = Math.max(pruned.through, record.through);
    }
    return seq <= pruned.through;
  }
}

/** `anchor` is the digest of a record that was noted elsewhere, which the chain must still hold. */
export async function verifyEvidence(
  { db, evidence }: EvidenceStore,
  anchor?: string,
): Promise<Verification> {
  const audit = new Audit(db, evidence);
  const { faults, files } = audit;
  // Every file is read below, and the rest of the databases is checked here.
  for (const table of db.tables().filter(({ name }) => name !== 'blobs')) {
    const damage = db.damageOf(table);
    if (damage) faults.push({ message: damage });
    await audit.rest();
  }
  const [head, end] = db.snapshot(
    () => [evidence.head.get(), db.value<number>('SELECT max(seq) FROM evidence') ?? 0] as const,
  );
  let anchored = anchor === undefined;
  for (const row of db.scan<Row>(RECORDS, 0, end)) {
    await audit.record(row);
    anchored ||= row[1] === anchor;
    await audit.rest();
  }
  if (head && head.seq > end) audit.gap(end + 1, head.seq);
  else if (head?.sha256 !== audit.last?.sha256)
    faults.push({ seq: end, message: 'The last record is not the one that was last sealed.' });
  if (!anchored) faults.push({ message: `The chain holds no record with the digest ${anchor}.` });

  const sealedSince = (seq: number): boolean =>
    seq > Math.max(end, head?.seq ?? 0) && seq <= (evidence.head.get()?.seq ?? 0);
  for (const [, id] of db.scan<[number, string]>(RUNS, 0)) {
    audit.run(id, sealedSince);
    await audit.rest();
  }

  const all = [...faults, ...audit.orphans()].sort((a, b) => (a.seq ?? 0) - (b.seq ?? 0));
  let pruned = 0;
  for (const fate of files.values()) if (fate === 'removed') pruned++;
  return {
    ok: all.length === 0,
    records: audit.records,
    files: files.size - pruned,
    pruned,
    head,
    faults: all,
  };
}
