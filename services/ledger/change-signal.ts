// A command that changes the ledger writes a signal file, so that a running fleet need not poll for it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { WritableStore } from './writable-store.ts';

export function changeSignalFile({ lockDir }: WritableStore): string {
  return join(lockDir, 'changed');
}

/** The file holds the path of the database whose view already shows the change, if any does. */
export function signalChange(store: WritableStore, viewShowsIt = true): void {
  try {
    writeFileSync(changeSignalFile(store), viewShowsIt ? store.db.path : 'elsewhere');
  } catch {
    // The change is made, and the fleet's poll will find it.
  }
}

/** Signals each change that this process makes to the store, for a fleet that runs in another. */
export function signalChanges(store: WritableStore): void {
  let seen = store.view.seq();
  for (const event of ['change', 'landing'] as const) store.events.on(event, () => signalChange(store));
  store.events.on('unlocked', () => {
    const seq = store.view.seq();
    if (seq !== seen) signalChange(store);
    seen = seq;
  });
}
