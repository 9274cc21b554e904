// Checks the chain, its files and the runs against one another. docs/evidence.md says what that proves.
import { setImmediate } from 'node:timers/promises';
import type { Run } from '../../../shared/domain/run.ts';
import type { Fault, Verification } from '../../../shared/domain/schemas/evidence.ts';
import type { ChainLink } from '../../../shared/domain/schemas/runs.ts';
import {
  runEntry,
  type EvidenceChain,
  type EvidenceRecord,
  type EvidenceStore,
} from '../../../shared/store/evidence.ts';
import { sha256 } from '../../../shared/support/ids.ts';
import { tryJson } from '../../../shared/support/text.ts';

const PAGE = 500;

/** As hex, since a damaged record need not be text. */
const RECORDS = `SELECT json_array(seq, sha256, run, hex(body)) FROM evidence WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT ${PAGE}`;
const RUNS = `SELECT json_array(ordinal, id, hex(doc)) FROM runs WHERE ordinal > ? ORDER BY ordinal LIMIT ${PAGE}`;

export function faultOfFile(evidence: EvidenceChain, digest: string): 'removed' | 'altered' | undefined {
  const bytes = evidence.bytes(digest);
  return bytes ? (sha256(bytes) === digest ? undefined : 'altered') : 'removed';
}

/** What a record has sealed of a run. Cleanup comes after sealing, so the trace counts only up to its finish. */
function fingerprint({ run, artifacts }: Pick<ReturnType<typeof runEntry>, 'run' | 'artifacts'>): string {
  return sha256(
    JSON.stringify([{ ...run, trace: run.trace.filter(({ type }) => type !== 'cleanup') }, artifacts]),
  );
}

class Audit {
  readonly faults: Fault[] = [];
  /** Missing files are faults unless a later record says that they were pruned. */
  readonly missing: (Fault & { seq: number })[] = [];
  readonly files = new Map<string, ReturnType<typeof faultOfFile>>();
  /** The records that no run has yet been found to name. */
  readonly #unclaimed = new Map<number, { sha256: string; runId?: string; sealed?: string }>();
  last: ChainLink | undefined;
  records = 0;
  prunedThrough = 0;

  constructor(private readonly evidence: EvidenceChain) {}

  record(seq: number, stated: string, runId: string | undefined, body: Buffer): void {
    const fault = (message: string): void =>
      void this.faults.push({ runId, seq, message: `Record ${seq} ${message}.` });
    const record =
      sha256(body) === stated ? (tryJson(body.toString()) as EvidenceRecord | undefined) : undefined;
    const expected = (this.last?.seq ?? 0) + 1;
    if (seq > expected) this.gap(expected, seq - 1);
    if (!record) fault('was altered');
    else if (record.seq !== seq) fault(`was moved here from place ${record.seq}`);
    else if (seq === expected && record.previous !== (this.last?.sha256 ?? null))
      fault('does not follow the record before it, so one of the two was replaced');
    this.last = { seq, sha256: stated };
    this.records++;
    if (record?.kind === 'prune')
      return void (this.prunedThrough = Math.max(this.prunedThrough, record.through));
    this.#unclaimed.set(seq, {
      sha256: stated,
      runId,
      sealed: record && record.kind !== 'salvage' ? fingerprint(record) : undefined,
    });
    for (const { name, sha256: digest } of record?.artifacts ?? []) {
      if (!this.files.has(digest)) this.files.set(digest, faultOfFile(this.evidence, digest));
      const fate = this.files.get(digest);
      if (fate)
        (fate === 'removed' ? this.missing : this.faults).push({
          runId,
          seq,
          message: `Its file ${name} was ${fate}.`,
        });
    }
  }

  gap(from: number, to: number): void {
    this.faults.push({
      seq: from,
      message: from === to ? `Record ${from} was removed.` : `Records ${from} to ${to} were removed.`,
    });
  }

  /** `sealedSince` tells the records that were added while the audit went on. */
  run(runId: string, run: Run | undefined, sealedSince: (seq: number) => boolean): void {
    const fault = (message: string, seq?: number): void => void this.faults.push({ runId, seq, message });
    if (!run?.evidence) return fault('Its entry among the runs was altered.');
    if (run.outcome && run.evidence.length === 0) fault('It has ended, but names no record.');
    const links = run.evidence.filter((link) => !sealedSince(link.seq));
    // A landing seals the run again, so only its last seal shows it as it is now.
    const lastSeal =
      links.length < run.evidence.length
        ? undefined
        : links.findLast(({ seq }) => this.#unclaimed.get(seq)?.sealed);
    for (const { seq, sha256: digest } of links) {
      const found = this.#unclaimed.get(seq);
      this.#unclaimed.delete(seq);
      if (!found) fault(`Its record, ${seq}, was removed.`, seq);
      else if (found.sha256 !== digest) fault(`Its record, ${seq}, was replaced or moved.`, seq);
      else if (seq === lastSeal?.seq && found.sealed !== fingerprint(runEntry('run', run, run.artifacts)))
        fault(`Its entry among the runs differs from its record, ${seq}.`, seq);
    }
  }

  orphans(): Fault[] {
    return [...this.#unclaimed].map(([seq, { runId }]) => ({
      runId,
      seq,
      message: `No run names record ${seq} any more.`,
    }));
  }
}

/** `anchor` is the digest of a record that was noted elsewhere, which the chain must still hold. */
export async function verifyEvidence(
  { db, evidence }: EvidenceStore,
  anchor?: string,
): Promise<Verification> {
  const audit = new Audit(evidence);
  const [head, end] = db.snapshot(
    () => [evidence.head.get(), db.value<number>('SELECT max(seq) FROM evidence') ?? 0] as const,
  );
  let anchored = anchor === undefined;
  // Page by page, so that a ledger service which does this goes on answering.
  for (
    let page;
    (page = db.all<[number, string, string | null, string]>(RECORDS, audit.last?.seq ?? 0, end)).length > 0;
    await setImmediate()
  ) {
    for (const [seq, digest, runId, hex] of page) {
      audit.record(seq, digest, runId ?? undefined, Buffer.from(hex, 'hex'));
      anchored ||= digest === anchor;
    }
  }
  if (head && head.seq > end) audit.gap(end + 1, head.seq);
  else if (head?.sha256 !== audit.last?.sha256)
    audit.faults.push({ seq: end, message: 'The last record is not the one that was last sealed.' });
  if (!anchored) audit.faults.push({ message: `The chain holds no record with the digest ${anchor}.` });

  const sealedSince = (seq: number): boolean =>
    seq > Math.max(end, head?.seq ?? 0) && seq <= (evidence.head.get()?.seq ?? 0);
  for (
    let page, after = 0;
    (page = db.all<[number, string, string]>(RUNS, after)).length > 0;
    await setImmediate()
  ) {
    for (const [ordinal, id, hex] of page) {
      audit.run(id, tryJson(Buffer.from(hex, 'hex').toString()) as Run | undefined, sealedSince);
      after = ordinal;
    }
  }

  const lost = audit.missing.filter(({ seq }) => seq > audit.prunedThrough);
  const faults = [...audit.faults, ...lost, ...audit.orphans()].sort((a, b) => (a.seq ?? 0) - (b.seq ?? 0));
  const pruned = [...audit.files.values()].filter((fate) => fate === 'removed').length;
  return {
    ok: faults.length === 0,
    records: audit.records,
    files: audit.files.size - pruned,
    pruned,
    head,
    faults,
  };
}
