// What an operator does to a fleet.
import type { AgentMap } from '../../../shared/config/agent-map.ts';
import type { Input, Output } from '../../../shared/protocol/catalog.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import { inboxOf, parkedOf } from '../../../shared/reports/inbox.ts';
import type { Parked } from '../../../shared/reports/schemas.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { resumeQueues } from '../landing/steering.ts';
import { logPauseChanges } from '../scheduling/pause-events.ts';
import type { WritableStore } from '../writable-store.ts';
import { requireRolesAsSeen } from './expected.ts';
import { refreshView } from './locked-write.ts';

export { cancel, retry } from '../steering/cancel-and-retry.ts';
export { completeId } from '../steering/complete-id.ts';
export { drop } from '../steering/drop.ts';
export { edit } from '../steering/edit.ts';
export { reopen } from '../steering/reopen.ts';
export { queuedBeads } from '../../../shared/reports/landing.ts';

export async function parked(store: WritableStore, _: object): Promise<Parked[]> {
  await refreshView(store, { scope: 'unclosed' });
  return parkedOf(store);
}

export async function inbox(store: WritableStore, { limit }: Input<'inbox'>): Promise<Output<'inbox'>> {
  await refreshView(store, { scope: 'unclosed', threads: 'unclosed' });
  return inboxOf(store, await store.agentMap(), limit);
}

async function rolesNamed(store: WritableStore, role: string | undefined): Promise<[AgentMap, string[]]> {
  const agentMap = await store.agentMap();
  if (!agentMap)
    throw new RouseError(
      'invalid',
      `There is no agent map, so there are no roles. Run 'rouse init', or give --map.`,
    );
  const all = [...agentMap.roles.keys()];
  if (role === undefined) return [agentMap, all];
  const found = agentMap.roles.has(role) ? role : agentMap.agent(role)?.role;
  if (found === undefined)
    throw new RouseError('not_found', `There is no role '${role}'. The roles are ${all.join(', ')}.`);
  return [agentMap, [found]];
}

function changeRoles(store: WritableStore, agentMap: AgentMap, change: () => void): void {
  store.db.transaction(() => {
    change();
    logPauseChanges(store, agentMap);
  });
  store.events.emit('change');
}

/** Live runs go on. Without a role, all are paused. */
export async function pause(
  store: WritableStore,
  { role, expected }: Input<'pause'>,
  { actor }: Caller,
): Promise<{ roles: string[] }> {
  const [agentMap, roles] = await rolesNamed(store, role);
  const held = { kind: 'manual', reason: `${actor} paused it` } as const;
  changeRoles(store, agentMap, () => {
    requireRolesAsSeen(store, agentMap, roles, expected);
    for (const name of roles) store.roles.change(name, (state) => ({ ...state, held }));
  });
  return { roles };
}

/** Returns the roles that were paused. Only a role that is named gets a spent budget afresh. */
export async function resume(
  store: WritableStore,
  { role, expected }: Input<'resume'>,
): Promise<{ roles: string[] }> {
  const [agentMap, named] = await rolesNamed(store, role);
  const lifted = [...store.roles.pauses(agentMap)].filter(
    ([name, { kind }]) => named.includes(name) && (role !== undefined || kind !== 'budget'),
  );
  changeRoles(store, agentMap, () => {
    requireRolesAsSeen(store, agentMap, named, expected);
    for (const [name, shown] of lifted) store.roles.resume(name, shown);
  });
  resumeQueues(store, agentMap, named);
  return { roles: lifted.map(([name]) => name) };
}
