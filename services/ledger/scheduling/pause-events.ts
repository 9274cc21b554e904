import type { AgentMap } from '../../../shared/config/agent-map.ts';
import type { Store } from '../../../shared/store/store.ts';
import { StoredValue } from '../../../shared/store/stored-value.ts';

/**
 * Logs each role that has paused or resumed since the last call. A pause follows from spending and from the time as
 * well as from writes, so every transaction that may cause one ends with this, and maintenance calls it as time passes.
 */
export function logPauseChanges({ db, roles, eventLog }: Store, agentMap: AgentMap): void {
  const logged = new StoredValue<[role: string, kind: string][]>(db, 'logged pauses');
  const kindsOf = (pauses = roles.pauses(agentMap)): [string, string][] =>
    [...pauses].map(([role, { kind }]) => [role, kind]);
  // Nearly always nothing has changed, which a read can tell without taking the database's write lock.
  if (String(logged.get() ?? []) === String(kindsOf())) return;
  db.transaction(() => {
    const [before, now] = [new Map(logged.get()), roles.pauses(agentMap)];
    for (const [role, pause] of now)
      if (before.get(role) !== pause.kind) eventLog.append({ type: 'paused', role, pause });
    for (const role of before.keys()) if (!now.has(role)) eventLog.append({ type: 'resumed', role });
    logged.set(kindsOf(now));
  });
}
