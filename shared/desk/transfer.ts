// Whole ledgers, in and out.
import type { Books } from '../books/books.ts';
import type { Snapshot } from '../ledger/bead.ts';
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
