// A bead with children is cancelled and retried together with the beads under it.
import { isLive } from '../../../shared/domain/run.ts';
import type { Input, Output } from '../../../shared/protocol/catalog.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import { withUnclosedBelow } from '../../../shared/reports/dropping.ts';
import { whyOf } from '../../../shared/reports/why.ts';
import { afterRetry, isParked } from '../../../shared/store/progress.ts';
import { requireStanding, type Standing } from '../../../shared/store/view/view.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { ViewEditor } from '../backends/view-editor.ts';
import { retrySubmission } from '../landing/steering.ts';
import { requireAsSeen } from '../operations/expected.ts';
import { lockedWrite } from '../operations/locked-write.ts';
import type { WritableStore } from '../writable-store.ts';
import { requireNoneLanding, stopBead, stopRun } from './stopping.ts';

async function refusal(store: WritableStore, id: string, verb: string): Promise<RouseError> {
  return new RouseError(
    'conflict',
    `There is nothing to ${verb}. ${whyOf(store, await store.agentMap(), id).summary}`,
  );
}

/** The unclosed beads under this one, freshly read. */
async function unclosedBelow(store: WritableStore, id: string): Promise<Standing[]> {
  if (requireStanding(store.view, id).family === 'none') return [];
  await store.ledger.sync('unclosed');
  return withUnclosedBelow(store, [id]).slice(1);
}

/** Gives beads their attempts, limits and budget afresh, and makes them open. */
async function startAfresh(store: WritableStore, ids: string[], actor: string): Promise<void> {
  const { view, progress, ledger } = store;
  ViewEditor.edit(view, (editor) => {
    for (const beadId of ids) {
      progress.set(afterRetry(progress.get(beadId)));
      store.eventLog.append({ type: 'retried', beadId, by: actor });
    }
    editor.touch(ids);
  });
  await ledger.update(
    ids.filter((id) => view.bead(id)?.status !== 'open'),
    { status: 'open' },
    actor,
  );
}

/** Reopens a parked bead, or ends its backoff, and does the same for the parked beads under it. */
export function retry(store: WritableStore, input: Input<'retry'>, caller: Caller): Promise<Output<'retry'>> {
  const { id } = input;
  const { view, progress, runs } = store;
  return lockedWrite(store, caller, [id], async () => {
    const { status } = requireStanding(view, id).bead;
    await requireAsSeen(store, 'steer', input);
    const agentMap = await store.agentMap();
    if (agentMap && retrySubmission(store, agentMap, id)) return { beadId: id, children: [] };

    const below = (await unclosedBelow(store, id)).map(({ bead }) => bead);
    const stopping = below.find((bead) => runs.openOn(bead.id)?.cancelledBy !== undefined);
    if (stopping)
      throw new RouseError(
        'conflict',
        `The agent of ${stopping.id}, under ${id}, is still stopping. Retry in a moment.`,
      );
    const children = below
      .filter((bead) => isParked(bead, progress.get(bead.id)) && !runs.openOn(bead.id))
      .map((bead) => bead.id);
    const isStuck =
      !runs.openOn(id) &&
      ['open', 'blocked', 'deferred'].includes(status) &&
      !(status === 'open' && progress.get(id).hold === 'split') &&
      progress.get(id).hold !== 'landing';
    if (!isStuck && children.length === 0) throw await refusal(store, id, 'retry');
    await startAfresh(store, isStuck ? [id, ...children] : children, caller.actor);
    return { beadId: id, children };
  });
}

/** Takes a bead or a run. The bead is parked, and so is all under it that the fleet would work on. */
export async function cancel(
  store: WritableStore,
  { id, expected }: Input<'cancel'>,
  caller: Caller,
): Promise<Output<'cancel'>> {
  const { runs } = store;
  const named = runs.get(id);
  const beadId = named ? named.beadId : id;
  return lockedWrite(store, caller, beadId === undefined ? [] : [beadId], async () => {
    const run = runs.get(id);
    if (run && !isLive(run) && run.outcome !== 'submitted')
      throw new RouseError('conflict', `Run ${id} has already ended as ${run.outcome ?? 'finished'}.`);
    if (beadId === undefined || (run && !store.view.bead(beadId))) {
      await stopRun(store, id, caller.actor);
      return { beadId, runId: id, children: [] };
    }

    await requireAsSeen(store, 'steer', { id: beadId, expected });
    const below = (await unclosedBelow(store, beadId)).filter(({ state }) => state !== 'other');
    requireNoneLanding(store, [beadId, ...below.map(({ bead }) => bead.id)], 'cancel');
    const stopped = await stopBead(store, beadId, `Cancelled by ${caller.actor}.`, caller);
    const children: string[] = [];
    for (const { bead } of below)
      if (await stopBead(store, bead.id, `Cancelled by ${caller.actor}, with ${beadId}.`, caller))
        children.push(bead.id);
    if (!stopped && children.length === 0) throw await refusal(store, beadId, 'cancel');
    return { beadId, runId: stopped?.runId, children };
  });
}
