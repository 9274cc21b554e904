import { signalChange } from '../services/ledger/change-signal.ts';
import type { PathFlags } from '../shared/config/paths.ts';
import { sendBd } from './bd-client.ts';
import { withClient } from './connect.ts';

/** Runs the user's own bd under the lock. Without a local bd, the ledger service runs the everyday commands. */
export function bd(flags: PathFlags, args: string[]): Promise<void> {
  return withClient(flags, async ({ client, store }) => {
    const upstream = store?.ledger.upstream;
    if (!store || !upstream) return sendBd(client, args);
    process.exitCode = await store.writer.exclusive(() => upstream.interactive(args));
    signalChange(store, false);
  });
}
