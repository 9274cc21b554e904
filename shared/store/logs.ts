import type { Artifact, Run } from '../domain/run.ts';
import { isModel } from '../domain/runner-kinds.ts';
import type { Database } from './database.ts';
import type { EvidenceChain } from './evidence.ts';

/** A run's logs, each with the ending of its files in the evidence. */
const EXTENSIONS = { output: 'log', transcript: 'jsonl' };
export type LogName = keyof typeof EXTENSIONS;

/** A log is kept in files of about this size, so that nothing ever holds a whole one in memory. */
const SEGMENT_BYTES = 4 * 2 ** 20;

/** `output.log`, and then `output.2.log` and so on. */
function segmentName(log: LogName, index: number): string {
  return `${log}${index > 0 ? `.${index + 1}` : ''}.${EXTENSIONS[log]}`;
}

export function segmentsOf({ artifacts }: Pick<Run, 'artifacts'>, log: LogName): Artifact[] {
  const pattern = new RegExp(`^${log}(?:\\.\\d+)?\\.${EXTENSIONS[log]}$`);
  return artifacts.filter(({ name }) => pattern.test(name));
}

type Logged = Pick<Run, 'id' | 'artifacts'>;

/**
 * What runs print and say. A log is its finished segments, which are files of the run's evidence,
 * followed by the rows that a live run has added since.
 */
export class LogStore {
  constructor(
    private readonly db: Database,
    private readonly evidence: EvidenceChain,
  ) {}

  /** Returns a segment if this fills one. The caller adds it to the run, in the same transaction. */
  append(run: Logged, log: LogName, text: string): Artifact[] {
    if (!text) return [];
    const [start, bytes] = [this.#liveSize(run, log), Buffer.from(text)];
    this.db.run('INSERT INTO logs VALUES (?, ?, ?, ?)', run.id, log, start, bytes);
    return start + bytes.length >= SEGMENT_BYTES ? [this.#finishSegment(run, log)] : [];
  }

  /** The last segments of a run that has ended. */
  close(run: Logged & Pick<Run, 'runner'>): Artifact[] {
    const logs: LogName[] = isModel(run) ? ['output', 'transcript'] : ['output'];
    return logs
      .filter((log) => this.#liveSize(run, log) > 0 || segmentsOf(run, log).length === 0)
      .map((log) => this.#finishSegment(run, log));
  }

  /** In bytes. */
  size(run: Logged, log: LogName): number {
    return segmentsOf(run, log).reduce((sum, { sizeBytes }) => sum + sizeBytes, this.#liveSize(run, log));
  }

  /** Undefined if some of these bytes have been pruned. */
  read(run: Logged, log: LogName, start: number, end: number): Buffer | undefined {
    const parts: Buffer[] = [];
    let offset = 0;
    for (const { sha256, sizeBytes } of segmentsOf(run, log)) {
      const [from, to] = [Math.max(start - offset, 0), Math.min(end - offset, sizeBytes)];
      offset += sizeBytes;
      if (from >= to) continue;
      const sql = 'SELECT substr(bytes, ?, ?) FROM blobs WHERE sha256 = ?';
      const part = this.db.value<Buffer>(sql, from + 1, to - from, sha256);
      if (!part) return undefined;
      parts.push(part);
    }
    if (end > offset) parts.push(this.#liveBytes(run, log, Math.max(start - offset, 0), end - offset));
    return Buffer.concat(parts);
  }

  #liveSize({ id }: Logged, log: LogName): number {
    const sql =
      'SELECT start + length(bytes) FROM logs WHERE run = ? AND log = ? ORDER BY start DESC LIMIT 1';
    return this.db.value<number>(sql, id, log) ?? 0;
  }

  #liveBytes({ id }: Logged, log: LogName, start: number, end: number): Buffer {
    const sql = `SELECT json_array(start, hex(bytes)) FROM logs
      WHERE run = ? AND log = ? AND start + length(bytes) > ? AND start < ? ORDER BY start`;
    const rows = this.db.all<[number, string]>(sql, id, log, start, end);
    const first = rows[0]?.[0] ?? start;
    return Buffer.from(rows.map(([, hex]) => hex).join(''), 'hex').subarray(start - first, end - first);
  }

  #finishSegment(run: Logged, log: LogName): Artifact {
    const bytes = this.#liveBytes(run, log, 0, this.#liveSize(run, log));
    this.db.run('DELETE FROM logs WHERE run = ? AND log = ?', run.id, log);
    return this.evidence.keep(segmentName(log, segmentsOf(run, log).length), bytes);
  }
}
