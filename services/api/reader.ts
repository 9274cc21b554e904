import type { Roster } from '../../shared/config/live-agent-map.ts';
import { statusOf } from '../../shared/reports/status.ts';
import { openServedRecords, servedSource, type Records } from '../../shared/store/store.ts';
import { RouseError } from '../../shared/support/errors.ts';
import type { Service } from '../../shared/support/loop.ts';
import type { Status } from './schemas/fleet.ts';

/** However many ask, the status is worked out this often at most. */
const GLANCE_MS = 100;

interface Glance {
  records: Records;
  status: Status;
  json: string;
}

/** The API's own connection to the state directory. It follows the ledger service to whichever ledger that serves. */
export class Reader implements Service {
  #records: Records | undefined;
  #glance: Glance | undefined;
  #glancedAt = -Infinity;

  constructor(
    private readonly stateDir: string,
    private readonly roster: Roster,
  ) {}

  get records(): Records {
    return this.glance().records;
  }

  glance(): Glance {
    if (this.#glance && performance.now() - this.#glancedAt < GLANCE_MS) return this.#glance;
    const records = this.#open();
    const status = statusOf(records, this.roster.team);
    this.#glancedAt = performance.now();
    return (this.#glance = { records, status, json: JSON.stringify(status) });
  }

  /** Makes the next read show a change that is known to have happened. */
  expire(): void {
    this.#glance = undefined;
  }

  async stop(): Promise<void> {
    this.#close();
  }

  #open(): Records {
    if (this.#records && servedSource(this.#records.db).get()?.file !== this.#records.source.file)
      this.#close();
    this.#records ??= openServedRecords(this.stateDir);
    if (!this.#records)
      throw new RouseError('unavailable', 'No ledger service has started on this state directory yet.');
    return this.#records;
  }

  #close(): void {
    this.#records?.db.close();
    this.#records = this.#glance = undefined;
  }
}
