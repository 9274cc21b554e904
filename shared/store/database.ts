import { dirname } from 'node:path';
import { backup, DatabaseSync, type StatementSync } from 'node:sqlite';
import { isWritable } from '../config/paths.ts';
import { messageOf, RouseError } from '../support/errors.ts';
import {
  damaged,
  hasUsableLog,
  identityOf,
  IN_MEMORY,
  isOnFullDisk,
  logBytesOf,
  readOnlyUri,
  withFileNamed,
} from './database-file.ts';

export type Param = string | number | Buffer | null | undefined;

/** A log that has grown past this is cut back when it is next reused. */
const KEPT_LOG_BYTES = 8 * 2 ** 20;
const BUSY_MS = 10_000;
const MODE_TRIES = 5;
const SCAN_ROWS = 200;
const FIRST_READ = 'SELECT count(*) FROM sqlite_schema';

type Schema = 'main' | 'ledger';

export interface Table {
  schema: Schema;
  name: string;
}

/** SQLite with cached statements. Rows come back as JSON in a single value, which one JSON.parse reads. */
export class Database {
  readonly #sqlite: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();
  readonly #files = new Map<Schema, { path: string; identity?: string }>();
  readonly #ignoresLog: boolean;
  #inTransaction = false;

  constructor(
    readonly path: string,
    readonly isReadOnly = false,
  ) {
    this.#ignoresLog = isReadOnly && !hasUsableLog(path);
    try {
      this.#sqlite = new DatabaseSync(isReadOnly ? readOnlyUri(path) : path, {
        timeout: BUSY_MS,
        returnArrays: true,
      });
    } catch (cause) {
      throw new RouseError('unavailable', `Cannot open ${path}.`, { cause });
    }
  }

  /** Opens it for reading only if its folder is read-only, or has no room for the files that SQLite keeps beside it. */
  static openAsAllowed(path: string): Database {
    if (![dirname(path), path].every(isWritable)) return new Database(path, true);
    const db = new Database(path);
    if (!isOnFullDisk(path)) return db;
    try {
      // This works if another process has made those files.
      db.exec(FIRST_READ);
      return db;
    } catch {
      db.close();
      return new Database(path, true);
    }
  }

  get inTransaction(): boolean {
    return this.#inTransaction;
  }

  exec(sql: string): void {
    this.#naming(() => this.#sqlite.exec(sql));
  }

  /** Returns the number of rows changed. */
  run(sql: string, ...params: Param[]): number {
    return this.#naming(() => this.#statement(sql).run(...params.map(bindable)).changes as number);
  }

  /** The first column of the first row. */
  value<T extends Param>(sql: string, ...params: Param[]): T | undefined {
    const value = this.#row(sql, params)?.[0] ?? undefined;
    return (
      value instanceof Uint8Array ? Buffer.from(value.buffer, value.byteOffset, value.length) : value
    ) as T | undefined;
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

  /**
   * Every row of a query, read a few at a time with no transaction held in between. Each row is a JSON array that
   * starts with its key. The query orders by that key, and its first parameter is the key to go on after.
   */
  *scan<Row extends [number, ...unknown[]]>(sql: string, after: number, ...params: Param[]): Generator<Row> {
    for (let key = after; ;) {
      const rows = this.all<Row>(`${sql} LIMIT ${SCAN_ROWS}`, key, ...params);
      yield* rows;
      if (rows.length < SCAN_ROWS) return;
      key = (rows.at(-1) as Row)[0];
    }
  }

  /** Commits to disk before it returns. Inside another transaction it is part of that one. */
  durably<T>(work: () => T): T {
    if (this.#inTransaction) return work();
    this.exec('PRAGMA main.synchronous = FULL');
    try {
      const result = this.transaction(work);
      this.requireInPlace();
      return result;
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

  /** Like `snapshot`, for reads that pause. Nothing else may use this connection until the returned function is called. */
  holdSnapshot(): () => void {
    // A snapshot begins with the first read.
    this.exec(`BEGIN; ${FIRST_READ}`);
    this.#inTransaction = true;
    return () => {
      this.#inTransaction = false;
      if (this.#sqlite.isTransaction) this.exec('ROLLBACK');
    };
  }

  /** Copies the main file, as a held snapshot sees it. */
  async copyTo(path: string): Promise<void> {
    await backup(this.#sqlite, path).catch((error: unknown) => {
      throw withFileNamed(error, (isDamage) => (isDamage ? this.path : path));
    });
  }

  /** Opens a second file as the schema `ledger`. */
  attach(path: string): void {
    const name =
      path === IN_MEMORY || (!this.isReadOnly && isWritable(dirname(path))) ? path : readOnlyUri(path);
    try {
      this.#sqlite.prepare('ATTACH ? AS ledger').run(name);
    } catch (error) {
      throw withFileNamed(error, () => path);
    }
  }

  /** Throws if a file has been deleted or replaced, since all that is written from then on would be lost. */
  requireInPlace(): void {
    const path = this.#movedFile();
    if (path) throw new RouseError('conflict', `${path} was deleted or replaced while Rouse had it open.`);
  }

  /** Whether it must be opened again to see what is there now. */
  get isOutdated(): boolean {
    return this.#movedFile() !== undefined || (this.#ignoresLog && (logBytesOf(this.path) ?? 0) > 0);
  }

  tables(): Table[] {
    return this.all<Table>(
      `SELECT json_object('schema', schema, 'name', name) FROM pragma_table_list WHERE type = 'table' AND schema != 'temp'`,
    );
  }

  /** What SQLite finds wrong with the pages of a table and its indexes, if anything. */
  damageOf({ schema, name }: Table): string | undefined {
    const found = this.#quickCheck(schema, `'${name}'`);
    return found && damaged(this.#files.get(schema)?.path ?? this.path, found);
  }

  /** Copies the log into the main file as far as readers allow, without waiting. Returns the pages that are left. */
  foldInLog(): number {
    const [, pages, folded] = this.#row('PRAGMA main.wal_checkpoint(PASSIVE)', []) as [
      number,
      number,
      number,
    ];
    return pages - folded;
  }

  /** Folds in the logs and gives their room back, unless another process is in the way for `waitMs`. */
  emptyLog(waitMs = 0): void {
    this.exec(
      `PRAGMA busy_timeout = ${waitMs}; PRAGMA wal_checkpoint(TRUNCATE); PRAGMA busy_timeout = ${BUSY_MS}`,
    );
  }

  /** Brings a schema to its latest version. `steps[n]` takes version n to n + 1; `rederive` then renews what is computed. */
  migrate(schema: Schema, file: string, steps: readonly string[], rederive?: (db: Database) => void): void {
    const version = (): number => this.value<number>(`PRAGMA ${schema}.user_version`) ?? 0;
    const found = version();
    if (found > steps.length) {
      throw new RouseError(
        'invalid',
        `${file} was written by a newer Rouse (format ${found}). Upgrade Rouse to open it.`,
      );
    }
    if (found < steps.length) {
      if (this.isReadOnly)
        throw new RouseError(
          'invalid',
          `${file} is read-only, and has an older format that Rouse must upgrade. Open a copy that it can write.`,
        );
      this.#startLog(schema);
      this.durably(() => {
        for (const step of steps.slice(version())) this.exec(step);
        rederive?.(this);
        this.exec(`PRAGMA ${schema}.user_version = ${steps.length}`);
      });
    }
    this.exec(`PRAGMA ${schema}.journal_size_limit = ${KEPT_LOG_BYTES}`);
    if (file !== IN_MEMORY) this.#files.set(schema, { path: file, identity: identityOf(file) });
  }

  /** The last process to close a file folds its log in, and removes it. */
  close(): void {
    this.#statements.clear();
    this.#sqlite.close();
  }

  /** SQLite does not wait for another writer when it changes the journal's mode. An empty transaction does. */
  #startLog(schema: Schema): void {
    for (let tries = 1; ; tries++) {
      try {
        return this.exec(`PRAGMA ${schema}.auto_vacuum = INCREMENTAL; PRAGMA ${schema}.journal_mode = WAL`);
      } catch (error) {
        if (tries === MODE_TRIES) throw error;
        this.exec('BEGIN IMMEDIATE; COMMIT');
      }
    }
  }

  #movedFile(): string | undefined {
    return this.#files.values().find(({ path, identity }) => identity && identityOf(path) !== identity)?.path;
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
      if (this.#sqlite.isTransaction) this.exec('ROLLBACK');
      throw error;
    } finally {
      this.#inTransaction = false;
    }
  }

  #row(sql: string, params: Param[]): unknown[] | undefined {
    return this.#naming(() => this.#statement(sql).get(...params.map(bindable)) as unknown[] | undefined);
  }

  #naming<T>(call: () => T): T {
    try {
      return call();
    } catch (error) {
      // SQLite does not say which of its files is damaged, so the smaller is checked.
      const ledger = this.#files.get('ledger');
      throw withFileNamed(error, (isDamage) =>
        isDamage && ledger && this.#quickCheck('ledger', '1') ? ledger.path : this.path,
      );
    }
  }

  /** `scope` is a table's name in quotes, or the most faults to look for in the whole file. */
  #quickCheck(schema: Schema, scope: string): string | undefined {
    try {
      const [said] = this.#statement(`PRAGMA ${schema}.quick_check(${scope})`).get() as unknown as [string];
      return said === 'ok' ? undefined : said.split('\n').find((line) => !line.startsWith('***'));
    } catch (error) {
      return messageOf(error);
    }
  }

  #statement(sql: string): StatementSync {
    return this.#statements.getOrInsertComputed(sql, () => this.#sqlite.prepare(sql));
  }
}

const bindable = (param: Param): Exclude<Param, undefined> => param ?? null;
