// Whole ledgers, in and out.
import type { Books } from '../books/books.ts';
import type { Snapshot } from '../ledger/bead.ts';
import { unite } from '../ledger/unite.ts';
import type { Caller } from './line.ts';
import { write } from './turn.ts';

export function exportAll(books: Books, _: object): Promise<Snapshot> {
  return books.writer.alone(() => books.ledger.export());
}

export function importAll(
  books: Books,
  snapshot: Snapshot,
  caller: Caller,
): Promise<{ beads: number; memories: number }> {
  return write(books, caller, [], async () => {
    await books.ledger.import(snapshot, caller.actor);
    return { beads: snapshot.beads.length, memories: snapshot.memories.length };
  });
}

/** Unites another copy of the ledger with this one. Returns the ids that it added and changed. */
export function merge(
  books: Books,
  theirs: Snapshot,
  caller: Caller,
): Promise<{ added: string[]; changed: string[] }> {
  return write(books, caller, [], async () => {
    const { added, changed, memories } = unite(await books.ledger.export(), theirs);
    const beads = [...added, ...changed];
    if (beads.length + memories.length > 0) await books.ledger.import({ beads, memories }, caller.actor);
    return { added: added.map(({ id }) => id), changed: changed.map(({ id }) => id) };
  });
}
