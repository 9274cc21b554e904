import { EventEmitter } from 'node:events';
import { existsSync } from 'node:fs';
import type { AgentMap } from '../../shared/config/agent-map.ts';
import { makeHiddenDir, type Paths } from '../../shared/config/paths.ts';
import { readOnly } from '../../shared/store/database-file.ts';
import { openLedgerOnly, openStore, type Store } from '../../shared/store/store.ts';
import { RouseError } from '../../shared/support/errors.ts';
import { chooseLedger, hasLedger } from './backends/choose.ts';
import type { Ledger } from './backends/ledger.ts';
import type { LedgerLock } from './writer/lock.ts';
import { Writer } from './writer/writer.ts';

interface StoreEvents {
  /** The ledger's lock has been released, with the error if the work under it failed. */
  unlocked: [error?: unknown];
  /** A write failed, and the rest of its batch went on. */
  fault: [error: unknown];
  /** Something that decides what may run has changed outside the ledger, such as a role's pause. */
  change: [];
  /** A merge queue has changed. */
  landing: [];
}

/** The store, with the right to change it and the ledger. Any number of processes may have it open. */
export interface WritableStore extends Store {
  ledger: Ledger;
  lock: LedgerLock;
  /** The folder of the lock, which also holds the change signal. */
  lockDir: string;
  stateDir: string;
  writer: Writer<WritableStore>;
  events: EventEmitter<StoreEvents>;
  /** Undefined where there is no agent map. */
  agentMap(): Promise<AgentMap | undefined>;
  close(): Promise<void>;
}

export interface StoreOptions {
  /** Make the state directory, and the embedded ledger where that is the one, if they are missing. */
  create: boolean;
  agentMap: WritableStore['agentMap'];
  /** Open the beads alone, and leave the rest of the state directory as it is. */
  ledgerOnly?: boolean;
}

export function noLedger(): RouseError {
  return new RouseError(
    'invalid',
    `There is no ledger here. Set BEADS_DIR to a .beads folder, or start one with 'rouse init'.`,
  );
}

export async function openWritableStore(
  paths: Paths,
  { create, agentMap, ledgerOnly }: StoreOptions,
): Promise<WritableStore> {
  const { stateDir } = paths;
  if (!create && !hasLedger(paths)) throw noLedger();
  const choice = await chooseLedger(paths);
  const keeps = !ledgerOnly && (create || existsSync(stateDir));
  if (keeps) makeHiddenDir(stateDir);
  const readable = ledgerOnly
    ? openLedgerOnly(stateDir, choice.source)
    : openStore(keeps ? stateDir : undefined, choice.source);
  const { lock, lockDir, lingerMs } = choice;
  const ledger = choice.open(readable.view);
  const events = new EventEmitter<StoreEvents>();
  const writer: WritableStore['writer'] = new Writer({
    async hold(work) {
      if (readable.db.isReadOnly) throw readOnly(readable.db.path);
      return lock.hold(async () => {
        readable.db.requireInPlace();
        await ledger.check();
        return work(store);
      });
    },
    lingerMs,
    pace: ledger.upstream?.pace,
    afterBatch: (error) => events.emit('unlocked', error),
  });
  const close = async (): Promise<void> => {
    await writer.idle();
    lock.close();
    readable.db.close();
  };
  const store: WritableStore = {
    ...readable,
    ledger,
    lock,
    lockDir,
    stateDir,
    writer,
    events,
    agentMap,
    close,
  };
  return store;
}
