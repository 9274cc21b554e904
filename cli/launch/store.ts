import { openBooks, type Books } from '../../services/ledger/writable-store.ts';
import type { Roster } from '../../shared/config/live-agent-map.ts';
import type { Places } from '../../shared/config/paths.ts';
import { codeOf } from '../../shared/support/errors.ts';
import type { Stack } from '../../shared/support/loop.ts';

/** Also refuses a bd that is missing or too old. One that only fails is the ledger service's to report. */
export async function openFleetBooks(stack: Stack, places: Places, roster: Roster): Promise<Books> {
  const books = await openBooks(places, { create: true, team: async () => roster.team });
  stack.defer(() => books.close());
  await books.writer
    .alone(async () => undefined)
    .catch((error: unknown) => {
      if (codeOf(error) === 'invalid') throw error;
    });
  return books;
}
