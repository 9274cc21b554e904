import type { LiveAgentMap } from '../../shared/config/live-agent-map.ts';
import type { Status } from '../../shared/reports/schemas.ts';
import { ledgerStatus, statusOf } from '../../shared/reports/status.ts';
import { openServedStore, servedSource, type Store } from '../../shared/store/store.ts';
import { RouseError } from '../../shared/support/errors.ts';
import type { Service } from '../../shared/support/loop.ts';

/** However many ask, the status is worked out this often at most. */
const SNAPSHOT_MS = 100;

interface Snapshot {
  store: Store;
  status: Status;
  json: string;
}

/** What requests share for `SNAPSHOT_MS`. The status costs more than most reads, so only a route that gives it adds it. */
interface Look {
  at: number;
  store: Store;
  syncedAt?: string;
  snapshot?: Snapshot;
}

/** The API's own connection to the state directory. It follows the ledger service to whichever ledger that serves. */
export class Reader implements Service {
  #store: Store | undefined;
  #look: Look | undefined;

  constructor(
    private readonly stateDir: string,
    private readonly liveMap: LiveAgentMap,
  ) {}

  get store(): Store {
    return this.#recentLook().store;
  }

  /** When the data was last known to equal the ledger. */
  get syncedAt(): string | undefined {
    return this.#recentLook().syncedAt;
  }

  snapshot(): Snapshot {
    const look = this.#recentLook();
    if (look.snapshot) return look.snapshot;
    const status = statusOf(look.store, this.liveMap.current);
    // Counted from the end, so that a status which is slow to work out is still reused.
    look.at = performance.now();
    return (look.snapshot = { store: look.store, status, json: JSON.stringify(status) });
  }

  /** Makes the next read show a change that is known to have happened. */
  expire(): void {
    this.#look = undefined;
  }

  async stop(): Promise<void> {
    this.#close();
  }

  #recentLook(): Look {
    if (this.#look && performance.now() - this.#look.at < SNAPSHOT_MS) return this.#look;
    const store = this.#open();
    return (this.#look = { at: performance.now(), store, syncedAt: ledgerStatus(store).syncedAt });
  }

  #open(): Store {
    if (this.#store?.db.isOutdated) this.#close();
    if (this.#store && servedSource(this.#store.db).get()?.file !== this.#store.source.file) this.#close();
    this.#store ??= openServedStore(this.stateDir);
    if (!this.#store)
      throw new RouseError('unavailable', 'No ledger service has started on this state directory yet.');
    return this.#store;
  }

  #close(): void {
    this.#store?.db.close();
    this.#store = this.#look = undefined;
  }
}
