import type { AgentMap } from '../../../shared/config/agent-map.ts';
import type { Agent } from '../../../shared/config/map-entry.ts';
import { isModel } from '../../../shared/domain/runner-kinds.ts';
import { agentsToWake, allCandidates } from '../../../shared/store/startable.ts';
import type { Store } from '../../../shared/store/store.ts';
import { plural } from '../../../shared/support/text.ts';
import { logPauseChanges } from './pause-events.ts';

const READY_WITHOUT_ASKING = 10;

/** The model-driven agents whose roles have never been started on this ledger. */
export function unconfirmedRoles({ roles }: Store, agentMap: AgentMap): Agent[] {
  const known = roles.all();
  return agentMap.agents.filter((agent) => isModel(agent) && !known.get(agent.role)?.greeted);
}

/** Roles that start a model on this ledger for the first time wait for a yes, if much is ready for them. */
export function holdNewRolesForConsent(store: Store, agentMap: AgentMap): void {
  const { roles } = store;
  const newcomers = unconfirmedRoles(store, agentMap);
  if (newcomers.length === 0) return;
  const woken = Array.from(allCandidates(store), (bead) =>
    agentsToWake(agentMap, bead).filter((agent) => newcomers.includes(agent)),
  ).filter((agents) => agents.length > 0);
  store.db.transaction(() => {
    for (const role of new Set(newcomers.map((agent) => agent.role))) {
      const ready = woken.filter((agents) => agents.some((agent) => agent.role === role)).length;
      const reason = `It has not run on this ledger before, and would start a model on ${plural(ready, 'ready bead')}`;
      const held = woken.length > READY_WITHOUT_ASKING ? ({ kind: 'consent', reason } as const) : undefined;
      roles.change(role, (state) => ({ ...state, greeted: true, held: state.held ?? held }));
    }
    logPauseChanges(store, agentMap);
  });
}
