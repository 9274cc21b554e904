import type { AgentMap } from '../../../shared/config/agent-map.ts';
import type { Run } from '../../../shared/domain/run.ts';
import { SESSION_ROLE } from '../../../shared/domain/session.ts';
import type { Store } from '../../../shared/store/store.ts';

/** Tells which runs are HWLAB sessions that wait because a person has paused their role. One with a bead was let in by its claim. */
export function sessionsOnHold({ roles }: Store, agentMap: AgentMap | undefined): (run: Run) => boolean {
  const [role = SESSION_ROLE] = agentMap?.hwlabRoles ?? [];
  const isPaused = roles.all().get(role)?.held !== undefined && agentMap?.roles.has(role) === true;
  return ({ state, beadId }) => isPaused && state === 'created' && beadId === undefined;
}
