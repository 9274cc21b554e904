import type { AgentMap } from '../../../shared/config/agent-map.ts';
import type { Agent } from '../../../shared/config/map-entry.ts';
import { agentsToWake, allCandidates, passesGates } from '../../../shared/store/startable.ts';
import { dueTurns } from '../landing/conflict-turns.ts';
import { isLanding } from '../landing/due-jobs.ts';
import { tipGates } from '../landing/red-tip.ts';
import { isDelivering } from '../pull-requests/schedule.ts';
import type { WritableStore } from '../writable-store.ts';
import { hasFollowUps } from './follow-ups.ts';
import { sessionsOnHold } from './sessions-on-hold.ts';

/** Whether the fleet will do anything more without a person, as far as the view shows. */
export function canProgress(store: WritableStore, agentMap: AgentMap): boolean {
  const isHeld = sessionsOnHold(store, agentMap);
  if (store.runs.anyOpen() && !store.runs.open().every(isHeld)) return true;
  if (hasFollowUps(store) || isLanding(store, agentMap) || dueTurns(store).length > 0) return true;
  if (isDelivering(store, agentMap)) return true;
  const pauses = store.roles.pauses(agentMap);
  const gates = tipGates(store, agentMap);
  const anyWorks = (agents: Agent[], beadId: string): boolean =>
    agents.some((agent) => !pauses.has(agent.role) && passesGates(gates, agent, beadId));
  const backingOff = store.progress
    .held('backoff', `b.state = 'ready'`)
    .flatMap(({ beadId }) => store.view.bead(beadId) ?? []);
  if (backingOff.some((bead) => anyWorks(agentMap.route(bead), bead.id))) return true;
  for (const bead of allCandidates(store)) if (anyWorks(agentsToWake(agentMap, bead), bead.id)) return true;
  return false;
}
