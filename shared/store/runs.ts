import { isLive, type Run } from '../domain/run.ts';
import type { RunFilter, RunPage, RunPaging } from '../domain/schemas/runs.ts';
import type { Spender } from '../domain/spend.ts';
import { RouseError } from '../support/errors.ts';
import type { Database, Param } from './database.ts';
import { leaseClock, renewedBefore, stampedAt } from './lease-clock.ts';

const CONDITIONS = {
  beadId: 'bead = ?',
  role: `doc ->> 'role' = ?`,
  outcome: `doc ->> 'outcome' = ?`,
} as const;
const IN_LIST = 'IN (SELECT value FROM json_each(?))';
const SPENDER = `json_patch(json_object('runner', doc ->> 'runner'), json_object('usage', doc -> 'usage'))`;
const FAMILY = '(bead = ?1 OR root = ?1)';

/** Whether the run `r` ended before its work was done, so that another attempt takes its place. */
export const CUT_SHORT = `r.doc ->> 'outcome' IN ('failed', 'returned', 'paused', 'interrupted', 'cancelled')`;

/** Where to look for a list's runs, so that those which it leaves out are not read. Each ends in a condition. */
function sourcesFor({ beadId, live }: RunFilter): string[] {
  const open = 'runs INDEXED BY one_open_run_per_bead WHERE open = 1';
  if (live) return [open];
  if (beadId !== undefined) return ['runs INDEXED BY runs_by_bead WHERE true'];
  return [open, 'runs INDEXED BY closed_runs WHERE open = 0'];
}

/** A run is open until its outcome has reached the ledger. */
export class RunStore {
  constructor(private readonly db: Database) {}

  get(id: string): Run | undefined {
    return this.db.one<Run>('SELECT doc FROM runs WHERE id = ?', id);
  }

  require(id: string): Run {
    const run = this.get(id);
    if (!run) throw new RouseError('not_found', `There is no run '${id}'.`);
    return run;
  }

  requireLive(id: string): Run {
    const run = this.get(id);
    if (!isLive(run))
      throw new RouseError('superseded', `Run ${id} has ended, so it can change nothing more.`);
    return run;
  }

  requireEnded(id: string): Run {
    const run = this.require(id);
    if (run.outcome === undefined) throw new RouseError('conflict', `Run ${id} has not finished.`);
    return run;
  }

  /** The newest first. */
  list(filter: RunFilter = {}): Run[] {
    return this.#select<Run>('doc', filter);
  }

  /** Like `list`, going on from an earlier page. Runs that begin meanwhile shift nothing. */
  page({ before, ...filter }: RunPaging): RunPage {
    return this.#select(`printf('{"ordinal":%d,"run":', ordinal) || doc || '}'`, filter, before);
  }

  #select<Row>(column: string, filter: RunFilter, before = Number.MAX_SAFE_INTEGER): Row[] {
    const where = ['ordinal < ?', filter.live ? `doc ->> 'outcome' IS NULL` : 'true'];
    const params: Param[] = [before];
    for (const [field, condition] of Object.entries(CONDITIONS)) {
      const value = filter[field as keyof typeof CONDITIONS];
      if (value === undefined) continue;
      where.push(condition);
      params.push(value);
    }
    const sources = sourcesFor(filter);
    const found = sources.map((source) => `SELECT ordinal FROM ${source} AND ${where.join(' AND ')}`);
    const sql = `SELECT ${column} FROM runs
      WHERE ordinal IN (${found.join(' UNION ALL ')} ORDER BY ordinal DESC LIMIT ? OFFSET ?) ORDER BY ordinal DESC`;
    return this.db.all<Row>(sql, ...sources.flatMap(() => params), filter.limit ?? -1, filter.offset ?? 0);
  }

  open(): Run[] {
    return this.db.all<Run>('SELECT doc FROM runs WHERE open = 1');
  }

  /** The bead's latest run that changed a repository. */
  lastChangeOn(beadId: string): Run | undefined {
    const sql = `SELECT doc FROM runs WHERE bead = ? AND doc ->> '$.work.changed' ORDER BY ordinal DESC LIMIT 1`;
    return this.db.one<Run>(sql, beadId);
  }

  openOn(beadId: string): Run | undefined {
    return this.db.one<Run>('SELECT doc FROM runs WHERE bead = ? AND open = 1', beadId);
  }

  openAmong(ids: readonly string[]): Set<string> {
    return new Set(
      this.db.all<string>(
        `SELECT json_quote(id) FROM runs WHERE +open = 1 AND id ${IN_LIST}`,
        JSON.stringify(ids),
      ),
    );
  }

  /** The beads of those of the runs that are open. */
  openBeads(ids: readonly string[]): string[] {
    const sql = `SELECT json_quote(bead) FROM runs WHERE +open = 1 AND +bead IS NOT NULL AND id ${IN_LIST}`;
    return this.db.all<string>(sql, JSON.stringify(ids));
  }

  /** Runs that are sealed, but whose outcome has not reached the ledger. */
  unsettled(): string[] {
    return this.db.all<string>(
      `SELECT json_quote(id) FROM runs WHERE open = 1 AND doc ->> 'outcome' IS NOT NULL`,
    );
  }

  /** On the lease clock. */
  renewedAt(id: string): number {
    return stampedAt(this.db.value<number>('SELECT renewed_at FROM runs WHERE id = ?', id) ?? 0);
  }

  anyOpen(): boolean {
    return this.db.value('SELECT 1 FROM runs WHERE open = 1') !== undefined;
  }

  liveByRole(): Map<string, number> {
    const sql = `SELECT json_array(doc ->> 'role', count(*)) FROM runs
      WHERE open = 1 AND doc ->> 'outcome' IS NULL GROUP BY doc ->> 'role'`;
    return new Map(this.db.all<[string, number]>(sql));
  }

  /** Open runs that nobody has renewed since `time`, on the lease clock. A session that waits for a worker has no lease yet. */
  silentSince(time: number): string[] {
    const sql = `SELECT json_array(id, renewed_at) FROM runs WHERE open = 1 AND doc ->> 'state' != 'created'`;
    return renewedBefore(this.db.all(sql), time);
  }

  /** What each run under an original bead has used, of those that began after `since`. */
  usageUnder(root: string, since: string): Spender[] {
    const sql = `SELECT ${SPENDER} FROM runs
      WHERE ${FAMILY} AND doc ->> 'createdAt' >= ?2 
        AND (doc ->> 'outcome' IS NOT 'paused' OR doc ->> 'usage' IS NOT NULL)`;
    return this.db.all(sql, root, since);
  }

  usageOn(beadId: string): Spender[] {
    return this.db.all(`SELECT ${SPENDER} FROM runs WHERE bead = ?`, beadId);
  }

  /** The role of each live run, and what it has used so far. */
  liveUsage(): [role: string, run: Spender][] {
    return this.db.all(
      `SELECT json_array(doc ->> 'role', ${SPENDER}) FROM runs WHERE open = 1 AND doc ->> 'outcome' IS NULL`,
    );
  }

  /** A bead's runs since `since` and since it was last done, but for those that met an outage. */
  countOn(beadId: string, since: string): number {
    const sql = `SELECT count(*) FROM runs WHERE bead = ?1 AND doc ->> 'createdAt' >= ?2 AND doc ->> '$.failure.outage' IS NULL
      AND ordinal > (SELECT coalesce(max(ordinal), 0) FROM runs WHERE bead = ?1 AND doc ->> 'outcome' = 'done')`;
    return this.db.value<number>(sql, beadId, since) ?? 0;
  }

  /** The unclosed beads that the runs on a bead have made, each with whether its run was cut short. */
  madeOn(beadId: string): { id: string; title: string; cutShort: 0 | 1 | null }[] {
    const sql = `SELECT json_object('id', b.id, 'title', b.doc ->> 'title', 'cutShort', ${CUT_SHORT})
      FROM runs r CROSS JOIN beads b ON b.origin = r.id WHERE r.bead = ? AND b.status != 'closed'`;
    return this.db.all(sql, beadId);
  }

  /** How many beads agents have created under an original bead. */
  createdUnder(root: string): number {
    return (
      this.db.value<number>(
        `SELECT count(*) FROM beads WHERE origin IN (SELECT id FROM runs WHERE ${FAMILY})`,
        root,
      ) ?? 0
    );
  }

  /** The index `one_open_run_per_bead` refuses a second open run. */
  add(run: Run): void {
    const root = run.claim?.root === run.beadId ? undefined : run.claim?.root;
    const sql = 'INSERT INTO runs (id, bead, root, open, renewed_at, doc) VALUES (?, ?, ?, 1, ?, ?)';
    this.db.run(sql, run.id, run.beadId, root, leaseClock(), JSON.stringify(run));
  }

  /** Read the run in the same transaction: other processes write here too. */
  save(run: Run): void {
    this.db.run('UPDATE runs SET doc = ? WHERE id = ?', JSON.stringify(run), run.id);
  }

  amend(id: string, fields: Partial<Run>): void {
    this.db.transaction(() => this.save({ ...this.requireLive(id), ...fields }));
  }

  renew(ids: readonly string[]): void {
    if (ids.length > 0)
      this.db.run(`UPDATE runs SET renewed_at = ? WHERE id ${IN_LIST}`, leaseClock(), JSON.stringify(ids));
  }

  /** For a submitted run whose final outcome has yet to reach the ledger. */
  reopen(id: string): void {
    this.db.run('UPDATE runs SET open = 1 WHERE id = ?', id);
  }

  settle(ids: readonly string[]): void {
    this.db.run(`UPDATE runs SET open = 0 WHERE id ${IN_LIST}`, JSON.stringify(ids));
  }

  /** For an intent to claim that came to nothing. */
  forget(id: string): void {
    this.db.run('DELETE FROM runs WHERE id = ?', id);
  }
}
