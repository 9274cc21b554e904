import { guardStateDir } from '../../services/ledger/state-guard.ts';
import { openWritableStore, type WritableStore } from '../../services/ledger/writable-store.ts';
import type { LiveAgentMap } from '../../shared/config/live-agent-map.ts';
import type { Paths } from '../../shared/config/paths.ts';
import { readOnly } from '../../shared/store/database-file.ts';
import { codeOf } from '../../shared/support/errors.ts';
import type { Log } from '../../shared/support/log.ts';
import type { Lifetime } from './lifetime.ts';

/** Also refuses a bd that is missing or too old. One that only fails is the ledger service's to report. */
export async function openFleetStore(
  lifetime: Lifetime,
  paths: Paths,
  { liveMap, log }: { liveMap: LiveAgentMap; log: Log },
): Promise<WritableStore> {
  const store = await openWritableStore(paths, { create: true, agentMap: async () => liveMap.current });
  lifetime.stack.defer(() => store.close());
  if (store.db.isReadOnly) throw readOnly(store.db.path);
  lifetime.stack.add(guardStateDir(store, log, (error) => lifetime.abandon(error)));
  await store.writer
    .exclusive(async () => undefined)
    .catch((error: unknown) => {
      if (codeOf(error) === 'invalid') throw error;
    });
  return store;
}
