// What an operator does to a fleet.
import type { Team } from '../../../shared/config/agent-map.ts';
import { isOurs } from '../../../shared/domain/claim.ts';
import { isLive } from '../../../shared/domain/run.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import { parkedOf, type Parked } from '../../../shared/reports/inbox.ts';
import { whyOf } from '../../../shared/reports/why.ts';
import { afterRetry } from '../../../shared/store/progress.ts';
import { demandStanding } from '../../../shared/store/view/view.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { ViewEditor } from '../backends/view-editor.ts';
import { finishBatch } from '../scheduling/finish.ts';
import { park } from '../scheduling/park.ts';
import type { Books } from '../writable-store.ts';
import { current, write } from './locked-write.ts';

export async function parked(books: Books, _: object): Promise<Parked[]> {
  await current(books, { scope: 'unclosed' });
  return parkedOf(books);
}

async function refusal(books: Books, id: string, verb: string): Promise<RouseError> {
  return new RouseError(
    'conflict',
    `There is nothing to ${verb}. ${whyOf(books, await books.team(), id).summary}`,
  );
}

/** Reopens a parked bead, or ends its backoff, with its attempts, limits and budget afresh. */
export function retry(books: Books, { id }: { id: string }, caller: Caller): Promise<{ beadId: string }> {
  return write(books, caller, [id], async () => {
    const { view, progress, ledger, runs } = books;
    const { status } = demandStanding(view, id).bead;
    if (
      runs.openOn(id) ||
      progress.get(id).hold === 'split' ||
      !['open', 'blocked', 'deferred'].includes(status)
    )
      throw await refusal(books, id, 'retry');
    progress.set(afterRetry(progress.get(id)));
    if (status === 'open') ViewEditor.edit(view, (editor) => editor.touch([id]));
    else await ledger.update([id], { status: 'open' }, caller.actor);
    return { beadId: id };
  });
}

/** Takes a bead or a run. A live agent is stopped by its worker; the bead is parked either way. */
export async function cancel(
  books: Books,
  { id }: { id: string },
  caller: Caller,
): Promise<{ beadId?: string; runId?: string }> {
  const { runs, view, progress } = books;
  const named = runs.get(id);
  if (named && !isLive(named))
    throw new RouseError('conflict', `Run ${id} has already ended as ${named.outcome ?? 'finished'}.`);
  return write(books, caller, named ? [] : [id], async () => {
    const run = named ?? runs.openOn(id);
    if (run) {
      if (!isLive(runs.get(run.id))) throw new RouseError('conflict', `Run ${run.id} has just ended.`);
      runs.amend(run.id, { cancelledBy: caller.actor });
      if (run.state === 'created') await finishBatch(books, [{ runId: run.id }]);
      return { beadId: run.beadId, runId: run.id };
    }
    const { bead } = demandStanding(view, id);
    const { claim } = progress.get(id);
    if (bead.status !== 'open' && !(claim && isOurs(bead, claim))) throw await refusal(books, id, 'cancel');
    await park(books, id, `Cancelled by ${caller.actor}.`, caller.request);
    return { beadId: id };
  });
}

async function rolesNamed(books: Books, role: string | undefined): Promise<[Team, string[]]> {
  const team = await books.team();
  if (!team)
    throw new RouseError(
      'invalid',
      `There is no agent map, so there are no roles. Run 'rouse init', or give --map.`,
    );
  const all = [...team.roles.keys()];
  if (role === undefined) return [team, all];
  const found = team.roles.has(role) ? role : team.agent(role)?.role;
  if (found === undefined)
    throw new RouseError('not_found', `There is no role '${role}'. The roles are ${all.join(', ')}.`);
  return [team, [found]];
}

/** Live runs go on. Without a role, all are paused. */
export async function pause(
  books: Books,
  { role }: { role?: string },
  { actor }: Caller,
): Promise<{ roles: string[] }> {
  const [, roles] = await rolesNamed(books, role);
  for (const name of roles)
    books.roles.change(name, (state) => ({
      ...state,
      held: { kind: 'manual', reason: `${actor} paused it` },
    }));
  books.events.emit('change');
  return { roles };
}

/** Returns the roles that were paused. Only a role that is named gets a spent budget afresh. */
export async function resume(books: Books, { role }: { role?: string }): Promise<{ roles: string[] }> {
  const [team, named] = await rolesNamed(books, role);
  const lifted = [...books.roles.pauses(team)].filter(
    ([name, { kind }]) => named.includes(name) && (role !== undefined || kind !== 'budget'),
  );
  for (const [name, shown] of lifted) books.roles.resume(name, shown);
  books.events.emit('change');
  return { roles: lifted.map(([name]) => name) };
}
