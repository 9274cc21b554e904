// What an operator does to a fleet.
import type { AgentMap } from '../../../shared/config/agent-map.ts';
import { isOurs } from '../../../shared/domain/claim.ts';
import { isLive } from '../../../shared/domain/run.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import { parkedOf } from '../../../shared/reports/inbox.ts';
import type { Parked } from '../../../shared/reports/schemas.ts';
import { whyOf } from '../../../shared/reports/why.ts';
import { afterRetry } from '../../../shared/store/progress.ts';
import { requireStanding } from '../../../shared/store/view/view.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { ViewEditor } from '../backends/view-editor.ts';
import { cancelSubmission, resumeQueues, retrySubmission } from '../landing/steering.ts';
import { finishBatch } from '../scheduling/finish.ts';
import { park } from '../scheduling/park.ts';
import { logPauseChanges } from '../scheduling/pause-events.ts';
import type { WritableStore } from '../writable-store.ts';
import { lockedWrite, refreshView } from './locked-write.ts';

export { queuedBeads } from '../../../shared/reports/landing.ts';

export async function parked(store: WritableStore, _: object): Promise<Parked[]> {
  await refreshView(store, { scope: 'unclosed' });
  return parkedOf(store);
}

async function refusal(store: WritableStore, id: string, verb: string): Promise<RouseError> {
  return new RouseError(
    'conflict',
    `There is nothing to ${verb}. ${whyOf(store, await store.agentMap(), id).summary}`,
  );
}

/** Reopens a parked bead, or ends its backoff, with its attempts, limits and budget afresh. */
export function retry(
  store: WritableStore,
  { id }: { id: string },
  caller: Caller,
): Promise<{ beadId: string }> {
  return lockedWrite(store, caller, [id], async () => {
    const { view, progress, ledger, runs } = store;
    const { status } = requireStanding(view, id).bead;
    const agentMap = await store.agentMap();
    if (agentMap && retrySubmission(store, agentMap, id)) return { beadId: id };
    if (
      runs.openOn(id) ||
      ['split', 'landing'].includes(progress.get(id).hold ?? '') ||
      !['open', 'blocked', 'deferred'].includes(status)
    )
      throw await refusal(store, id, 'retry');
    store.db.transaction(() => {
      progress.set(afterRetry(progress.get(id)));
      store.eventLog.append({ type: 'retried', beadId: id, by: caller.actor });
    });
    if (status === 'open') ViewEditor.edit(view, (editor) => editor.touch([id]));
    else await ledger.update([id], { status: 'open' }, caller.actor);
    return { beadId: id };
  });
}

/** Takes a bead or a run. A live agent is stopped by its worker; the bead is parked either way. */
export async function cancel(
  store: WritableStore,
  { id }: { id: string },
  caller: Caller,
): Promise<{ beadId?: string; runId?: string }> {
  const { runs, view, progress } = store;
  const named = runs.get(id);
  if (named && !isLive(named) && named.outcome !== 'submitted')
    throw new RouseError('conflict', `Run ${id} has already ended as ${named.outcome ?? 'finished'}.`);
  return lockedWrite(store, caller, named ? [] : [id], async () => {
    const [agentMap, beadId] = [await store.agentMap(), named?.beadId ?? id];
    const withdrawn = agentMap && cancelSubmission(store, agentMap, beadId, caller.actor);
    if (withdrawn) {
      await finishBatch(store, [{ runId: withdrawn }]);
      return { beadId, runId: withdrawn };
    }
    const run = named ?? runs.openOn(id);
    if (run) {
      if (!isLive(runs.get(run.id))) throw new RouseError('conflict', `Run ${run.id} has just ended.`);
      runs.amend(run.id, { cancelledBy: caller.actor });
      if (run.state === 'created') await finishBatch(store, [{ runId: run.id }]);
      return { beadId: run.beadId, runId: run.id };
    }
    const { bead } = requireStanding(view, id);
    const { claim } = progress.get(id);
    if (bead.status !== 'open' && !(claim && isOurs(bead, claim))) throw await refusal(store, id, 'cancel');
    await park(store, id, `Cancelled by ${caller.actor}.`, caller.request);
    return { beadId: id };
  });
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
  { role }: { role?: string },
  { actor }: Caller,
): Promise<{ roles: string[] }> {
  const [agentMap, roles] = await rolesNamed(store, role);
  const held = { kind: 'manual', reason: `${actor} paused it` } as const;
  changeRoles(store, agentMap, () => {
    for (const name of roles) store.roles.change(name, (state) => ({ ...state, held }));
  });
  return { roles };
}

/** Returns the roles that were paused. Only a role that is named gets a spent budget afresh. */
export async function resume(
  store: WritableStore,
  { role }: { role?: string },
): Promise<{ roles: string[] }> {
  const [agentMap, named] = await rolesNamed(store, role);
  const lifted = [...store.roles.pauses(agentMap)].filter(
    ([name, { kind }]) => named.includes(name) && (role !== undefined || kind !== 'budget'),
  );
  changeRoles(store, agentMap, () => {
    for (const [name, shown] of lifted) store.roles.resume(name, shown);
  });
  resumeQueues(store, agentMap, named);
  return { roles: lifted.map(([name]) => name) };
}
