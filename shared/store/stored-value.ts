import type { Database } from './database.ts';

/** One JSON value, kept under a name. */
export class StoredValue<T> {
  constructor(
    private readonly db: Database,
    private readonly key: string,
    private readonly table: 'main.facts' | 'ledger.view_facts' = 'main.facts',
  ) {}

  get(): T | undefined {
    return this.db.one<T>(`SELECT doc FROM ${this.table} WHERE key = ?`, this.key);
  }

  set(value: T): void {
    this.db.run(`REPLACE INTO ${this.table} VALUES (?, ?)`, this.key, JSON.stringify(value));
  }

  update(change: (value: T | undefined) => T): void {
    this.db.transaction(() => this.set(change(this.get())));
  }
}
