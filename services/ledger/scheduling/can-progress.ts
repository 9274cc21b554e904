import type { AgentMap } from '../../../shared/config/agent-map.ts';
import type { Agent } from '../../../shared/config/map-entry.ts';
import { agentsToWake, allCandidates } from '../../../shared/store/startable.ts';
import type { WritableStore } from '../writable-store.ts';
import { hasFollowUps } from './follow-ups.ts';

/** Whether the fleet will do anything more without a person, as far as the view shows. */
export function canProgress(store: WritableStore, agentMap: AgentMap): boolean {
  if (store.runs.anyOpen() || hasFollowUps(store)) return true;
  const pauses = store.roles.pauses(agentMap);
  const anyWorks = (agents: Agent[]): boolean => agents.some(({ role }) => !pauses.has(role));
  const backingOff = store.progress
    .held('backoff', `b.state = 'ready'`)
    .flatMap(({ beadId }) => store.view.bead(beadId) ?? []);
  if (backingOff.some((bead) => anyWorks(agentMap.route(bead)))) return true;
  for (const bead of allCandidates(store)) if (anyWorks(agentsToWake(agentMap, bead))) return true;
  return false;
}
