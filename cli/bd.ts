import { nudge } from '../services/ledger/change-signal.ts';
import type { PlaceFlags } from '../shared/config/paths.ts';
import { sendBd } from './bd-client.ts';
import { withDesk } from './connect.ts';

/** Runs the user's own bd under the lock. Where there is none at hand, the desk does the everyday commands. */
export function bd(flags: PlaceFlags, args: string[]): Promise<void> {
  return withDesk(flags, async ({ desk, books }) => {
    const upstream = books?.ledger.upstream;
    if (!books || !upstream) return sendBd(desk, args);
    process.exitCode = await books.writer.alone(() => upstream.interactive(args));
    nudge(books, false);
  });
}
