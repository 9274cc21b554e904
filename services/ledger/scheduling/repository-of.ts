import type { AgentMap } from '../../../shared/config/agent-map.ts';
import type { Agent } from '../../../shared/config/map-entry.ts';
import { stampOf, type Bead } from '../../../shared/domain/bead.ts';
import { TRIAGE_LABEL } from '../../../shared/domain/labels.ts';
import type { Run } from '../../../shared/domain/run.ts';
import type { Store } from '../../../shared/store/store.ts';

/** The run whose work this bead goes on with: its own last one, or else the one that made it. */
function predecessorOf({ runs }: Store, bead: Bead, agent: Agent): Run | undefined {
  const [last] = runs.list({ beadId: bead.id, limit: 1 });
  if (!last) return runs.get(stampOf(bead, 'origin') ?? '');
  // A person who has given the bead to another entry means that entry's repository.
  return last.outcome === 'handed-off' || last.claim?.label === agent.label ? last : undefined;
}

/**
 * The label of the entry in whose repository a bead is worked on, if that is not its own agent's. A bead that
 * an agent made or handed on stays where that agent worked. Only triage sends beads elsewhere, by their labels.
 */
export function repositoryOf(store: Store, agentMap: AgentMap, bead: Bead, agent: Agent): string | undefined {
  if (!agent.repo || agentMap.agents.every(({ repo = agent.repo }) => repo === agent.repo)) return undefined;
  const { claim, role } = predecessorOf(store, bead, agent) ?? {};
  const label = claim?.repoFrom ?? (role === agentMap.agent(TRIAGE_LABEL)?.role ? undefined : claim?.label);
  const source = label === undefined ? undefined : agentMap.agent(label);
  return source?.repo && source.repo !== agent.repo ? source.label : undefined;
}
