import type { Caller } from '../../../shared/protocol/client.ts';
import { obstacleToPerson } from '../../../shared/store/obstacles.ts';
import { unique } from '../../../shared/support/lists.ts';
import type { WritableStore } from '../writable-store.ts';
import { lockedWrite } from './locked-write.ts';

/** Claims and closes, with no work done, those of the beads that the actor may claim. Returns the unknown ids. */
export function simulate(
  store: WritableStore,
  { ids }: { ids: string[] },
  caller: Caller,
): Promise<string[]> {
  const { view, ledger } = store;
  const { actor } = caller;
  const free = (id: string): boolean => view.bead(id) !== undefined && !obstacleToPerson(store.db, id, actor);
  return lockedWrite(store, caller, ids, async () => {
    // Closing some may free others.
    for (let some; (some = unique(ids).filter(free)).length > 0;) {
      await ledger.claim(some, actor);
      const won = some.filter(
        (id) => view.bead(id)?.status === 'in_progress' && view.bead(id)?.assignee === actor,
      );
      await ledger.close(
        won.map((id) => ({ id, reason: 'Done' })),
        actor,
      );
    }
    return unique(ids).filter((id) => !view.bead(id));
  });
}
