// A command that changes the ledger leaves word in a file, so that a running fleet need not poll for it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Books } from './writable-store.ts';

export function nudgeFile({ lockDir }: Books): string {
  return join(lockDir, 'changed');
}

/** The word is the path of the database whose view already shows the change, if any does. */
export function nudge(books: Books, viewShowsIt = true): void {
  try {
    writeFileSync(nudgeFile(books), viewShowsIt ? books.db.path : 'elsewhere');
  } catch {
    // The change is made, and the fleet's poll will find it.
  }
}

/** For a process that writes the books beside a fleet. */
export function nudgeOnChange(books: Books): void {
  let seen = books.view.seq();
  books.events.on('change', () => nudge(books));
  books.events.on('turn', () => {
    const seq = books.view.seq();
    if (seq !== seen) nudge(books);
    seen = seq;
  });
}
