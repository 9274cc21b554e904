import type { LiveAgentMap } from '../../shared/config/live-agent-map.ts';
import type { Status } from '../../shared/reports/schemas.ts';
import { statusOf } from '../../shared/reports/status.ts';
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

/** The API's own connection to the state directory. It follows the ledger service to whichever ledger that serves. */
export class Reader implements Service {
  #store: Store | undefined;
  #snapshot: Snapshot | undefined;
  #snapshotAt = -Infinity;

  constructor(
    private readonly stateDir: string,
    private readonly liveMap: LiveAgentMap,
  ) {}

  get store(): Store {
    return this.snapshot().store;
  }

  snapshot(): Snapshot {
    if (this.#snapshot && performance.now() - this.#snapshotAt < SNAPSHOT_MS) return this.#snapshot;
    const store = this.#open();
    const status = statusOf(store, this.liveMap.current);
    this.#snapshotAt = performance.now();
    return (this.#snapshot = { store, status, json: JSON.stringify(status) });
  }

  /** Makes the next read show a change that is known to have happened. */
  expire(): void {
    this.#snapshot = undefined;
  }

  async stop(): Promise<void> {
    this.#close();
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
    this.#store = this.#snapshot = undefined;
  }
}
