import { openWritableStore, type WritableStore } from '../../services/ledger/writable-store.ts';
import type { LiveAgentMap } from '../../shared/config/live-agent-map.ts';
import type { Paths } from '../../shared/config/paths.ts';
import { codeOf } from '../../shared/support/errors.ts';
import type { ServiceStack } from '../../shared/support/loop.ts';

/** Also refuses a bd that is missing or too old. One that only fails is the ledger service's to report. */
export async function openFleetStore(
  stack: ServiceStack,
  paths: Paths,
  liveMap: LiveAgentMap,
): Promise<WritableStore> {
  const store = await openWritableStore(paths, { create: true, agentMap: async () => liveMap.current });
  stack.defer(() => store.close());
  await store.writer
    .exclusive(async () => undefined)
    .catch((error: unknown) => {
      if (codeOf(error) === 'invalid') throw error;
    });
  return store;
}
