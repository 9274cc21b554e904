import { statSync } from 'node:fs';
import Sqlite from 'libsql';
import { RouseError } from '../support/errors.ts';

export type Param = string | number | Buffer | null | undefined;

/** The next process to open a database reads its whole log, so a longer one is folded in on closing. */
const LONGEST_LOG_BYTES = 256 * 1024;

/**
 * SQLite with cached statements. Rows come back as JSON in a single value: the driver cuts text at
 * a NUL and holds native memory for each row cursor, and one JSON.parse is faster than either.
 */
export class Database {
  readonly #sqlite: Sqlite.Database;
  readonly #statements = new Map<string, Sqlite.Statement>();
  readonly #files: string[] = [];
  #inTransaction = false;

  constructor(readonly path: string) {
    try {
      this.#sqlite = new Sqlite(path);
    } catch (cause) {
      throw new RouseError('unavailable', `Cannot open ${path}.`, { cause });
    }
    this.exec('PRAGMA busy_timeout = 10000');
  }

  get inTransaction(): boolean {
    return this.#inTransaction;
  }

  exec(sql: string): void {
    this.#sqlite.exec(sql);
  }

  /** Returns the number of rows changed. */
  run(sql: string, ...params: Param[]): number {
    return this.#statement(sql).run(params.map(bindable)).changes;
  }

  /** The first column of the first row. */
  value<T extends Param>(sql: string, ...params: Param[]): T | undefined {
    const row = this.#statement(sql, true).get(params.map(bindable)) as [T | null] | undefined;
    return row?.[0] ?? undefined;
  }

  /** The first row of a query whose one column is JSON. */
  one<T>(sql: string, ...params: Param[]): T | undefined {
    const json = this.value<string>(sql, ...params);
    return json === undefined ? undefined : (JSON.parse(json) as T);
  }

  /** Every row of a query whose one column is JSON. */
  all<T>(sql: string, ...params: Param[]): T[] {
    const joined = this.value<string>(
      `WITH found(json) AS (${sql}) SELECT group_concat(json) FROM found`,
      ...params,
    );
    return joined === undefined ? [] : (JSON.parse(`[${joined}]`) as T[]);
  }

  /** Commits to disk before it returns. Inside another transaction it is part of that one. */
  durably<T>(work: () => T): T {
    if (this.#inTransaction) return work();
    this.exec('PRAGMA main.synchronous = FULL');
    try {
      return this.transaction(work);
    } finally {
      this.exec('PRAGMA main.synchronous = NORMAL');
    }
  }

  /** Atomic, and safe from a killed process. A power cut may undo it, until a later `durably`. */
  transaction<T>(work: () => T): T {
    return this.#within('BEGIN IMMEDIATE', work);
  }

  /** Reads that all see one moment. */
  snapshot<T>(work: () => T): T {
    return this.#within('BEGIN', work);
  }

  /** Brings a schema to its latest version. `steps[n]` takes version n to n + 1; `rederive` then renews what is computed. */
  migrate(
    schema: 'main' | 'ledger',
    file: string,
    steps: readonly string[],
    rederive?: (db: Database) => void,
  ): void {
    const version = (): number => this.value<number>(`PRAGMA ${schema}.user_version`) ?? 0;
    const found = version();
    this.#files.push(file);
    if (found > steps.length) {
      throw new RouseError(
        'invalid',
        `${file} was written by a newer Rouse (format ${found}). Upgrade Rouse to open it.`,
      );
    }
    if (found === steps.length) return;
    this.exec(`PRAGMA ${schema}.auto_vacuum = INCREMENTAL; PRAGMA ${schema}.journal_mode = WAL`);
    this.durably(() => {
      for (const step of steps.slice(version())) this.exec(step);
      rederive?.(this);
      this.exec(`PRAGMA ${schema}.user_version = ${steps.length}`);
    });
  }

  close(): void {
    const isLong = (file: string): boolean =>
      (statSync(`${file}-wal`, { throwIfNoEntry: false })?.size ?? 0) > LONGEST_LOG_BYTES;
    // The checkpoint does not wait for other processes: each does its own when it closes.
    if (this.#files.some(isLong)) this.exec('PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)');
    this.#statements.clear();
    this.#sqlite.close();
  }

  #within<T>(begin: string, work: () => T): T {
    if (this.#inTransaction) return work();
    this.exec(begin);
    this.#inTransaction = true;
    try {
      const result = work();
      this.exec('COMMIT');
      return result;
    } catch (error) {
      // SQLite has already rolled back after some errors, such as a full disk.
      if (this.#sqlite.inTransaction) this.exec('ROLLBACK');
      throw error;
    } finally {
      this.#inTransaction = false;
    }
  }

  #statement(sql: string, reads = false): Sqlite.Statement {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#sqlite.prepare(sql);
      this.#statements.set(sql, reads ? statement.raw() : statement);
    }
    return statement;
  }
}

/** The driver aborts the whole process on a value of any other type, such as a boolean. */
function bindable(param: Param): Param {
  if (param == null) return null;
  if (typeof param === 'string' || typeof param === 'number' || Buffer.isBuffer(param)) return param;
  throw new TypeError(`SQLite cannot take a value of type ${typeof param}`);
}
