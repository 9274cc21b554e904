import type { AgentMap } from '../../../shared/config/agent-map.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import type { WritableStore } from '../writable-store.ts';

export async function requireMap(store: WritableStore): Promise<AgentMap> {
  const agentMap = await store.agentMap();
  if (!agentMap) throw new RouseError('invalid', 'There is no agent map, so there is no merge queue.');
  return agentMap;
}
