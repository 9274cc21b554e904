import type { Caller } from '../../../shared/protocol/client.ts';
import { unique } from '../../../shared/support/lists.ts';
import type { Books } from '../writable-store.ts';
import { write } from './locked-write.ts';
import { claimObstacle } from './rules.ts';

/** Claims and closes, with no work done, those of the beads that the actor may claim. Returns the unknown ids. */
export function simulate(books: Books, { ids }: { ids: string[] }, caller: Caller): Promise<string[]> {
  const { view, ledger } = books;
  const { actor } = caller;
  const free = (id: string): boolean => {
    const standing = view.standing(id);
    return standing?.family === 'none' && !claimObstacle(view, standing, actor);
  };
  return write(books, caller, ids, async () => {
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
