import { MAX_NOTE_BYTES } from '../../../shared/domain/limits.ts';
import { tagged } from '../../../shared/domain/thread.ts';
import type { Input, Output } from '../../../shared/protocol/catalog.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import { whyOf } from '../../../shared/reports/why.ts';
import { afterRetry, type Progress } from '../../../shared/store/progress.ts';
import { requireStanding } from '../../../shared/store/view/view.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { requireAsSeen } from '../operations/expected.ts';
import { lockedWrite } from '../operations/locked-write.ts';
import { checkText } from '../operations/rules.ts';
import { commentOnce } from '../request-log.ts';
import type { WritableStore } from '../writable-store.ts';
import { wasDropped } from './drop.ts';

/** The bead and, if it was dropped, the dropped beads under it. Parents come first. */
async function droppedWith({ ledger, view }: WritableStore, id: string): Promise<string[]> {
  const isDropped = (each: string): boolean => wasDropped(view.bead(each));
  const ids = new Set([id]);
  for (const each of ids) {
    await ledger.refreshChildren(each);
    if (isDropped(each)) for (const child of view.children(each).filter(isDropped)) ids.add(child);
  }
  return [...ids];
}

/** A bead that an agent had split waits for its children again or, if none will be open, goes back to that agent. */
function progressOf({ view, runs, progress }: WritableStore, id: string, reopened: Set<string>): Progress {
  const fresh = { ...afterRetry(progress.get(id)), hold: undefined };
  const children = view.children(id);
  const [last] = runs.list({ beadId: id, limit: 1 });
  if (children.length === 0 || !last) return fresh;
  const waits = children.some((child) => reopened.has(child) || view.standing(child)?.state !== 'done');
  const wasSplit = last.outcome === 'handed-off' && !fresh.unfinished;
  return waits && wasSplit ? { ...fresh, hold: 'split' } : { ...fresh, unfinished: true };
}

/** Makes a closed bead open and unassigned, with its attempts, limits and budget afresh. */
export function reopen(
  store: WritableStore,
  input: Input<'reopen'>,
  caller: Caller,
): Promise<Output<'reopen'>> {
  const { id, text } = input;
  const { db, ledger, view, runs, progress } = store;
  if (text !== undefined) checkText('note', text, MAX_NOTE_BYTES);
  return lockedWrite(store, caller, [id], async () => {
    const { state } = requireStanding(view, id);
    await requireAsSeen(store, 'steer', input);
    if (state !== 'done')
      throw new RouseError(
        'conflict',
        `${id} is not closed. ${whyOf(store, await store.agentMap(), id).summary}`,
      );
    const ids = await droppedWith(store, id);
    const busy = ids.find((each) => runs.openOn(each) ?? store.mergeQueues.submissionOf(each));
    if (busy)
      throw new RouseError('conflict', `A run on ${busy} has not ended yet. Reopen it when that has.`);

    // The note comes first, so that no run starts without it.
    if (text !== undefined)
      await commentOnce(store, caller.request, { id, text: tagged('TELL', text), actor: caller.actor });
    const reopened = new Set(ids);
    db.transaction(() => {
      for (const beadId of ids) {
        progress.set(progressOf(store, beadId, reopened));
        store.eventLog.append({ type: 'retried', beadId, by: caller.actor });
      }
    });
    await ledger.update(ids.toReversed(), { status: 'open', assignee: '', unstamp: true }, caller.actor);
    return { beadId: id, children: ids.slice(1) };
  });
}
