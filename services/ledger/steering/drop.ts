import { parentOf, type Bead } from '../../../shared/domain/bead.ts';
import type { Input, Output } from '../../../shared/protocol/catalog.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import { droppingOf } from '../../../shared/reports/dropping.ts';
import { requireBead } from '../../../shared/store/view/view.ts';
import { requireAsSeen } from '../operations/expected.ts';
import { lockedWrite } from '../operations/locked-write.ts';
import type { WritableStore } from '../writable-store.ts';
import { requireNoneLanding, stopBead, stopWorkOn } from './stopping.ts';

const DROPPED = 'Dropped';

/** Where bd wants a longer reason, words in brackets follow. */
export const wasDropped = (bead: Bead | undefined): boolean => bead?.close_reason?.split(' (')[0] === DROPPED;

/** bd closes a molecule with its last step, as if that had been done. */
async function reopenIfClosed(
  { ledger, view }: WritableStore,
  ancestors: Bead[],
  actor: string,
): Promise<void> {
  for (const { id, status } of ancestors)
    if (view.bead(id)?.status === 'closed') await ledger.update([id], { status }, actor);
}

/** A retry gives the parent back to its agent, instead of closing it as if all its parts were done. */
function leaveUnfinished({ progress }: WritableStore, parent: string, news: string): void {
  const past = progress.get(parent);
  if (past.hold !== 'split' && !past.wasSplit) return;
  const hold = past.hold === 'split' ? undefined : past.hold;
  progress.set({
    ...past,
    hold,
    wasSplit: undefined,
    unfinished: true,
    lastFailure: `${news} Finish what is left.`,
  });
}

/** The close reason of a forwarded question would be passed on as its answer. The question waits for a person instead. */
function takeQuestionsBack({ progress }: WritableStore, dropped: string[]): void {
  for (const asking of progress.held('waiting'))
    if (dropped.includes(asking.questionBead ?? '')) progress.set({ ...asking, questionBead: undefined });
}

/** What waits for the bead is parked first, so that nothing starts as if its work had been done. */
export function drop(store: WritableStore, input: Input<'drop'>, caller: Caller): Promise<Output<'drop'>> {
  const { id, dryRun } = input;
  const { ledger, view } = store;
  return lockedWrite(store, caller, [id], async () => {
    await ledger.sync('unclosed');
    await requireAsSeen(store, 'drop', input);
    const dropping = droppingOf(store, id, caller.actor);
    const { dropped, parked } = dropping;
    requireNoneLanding(store, [...dropped, ...parked], 'stop');
    if (dryRun) return dropping;

    const parent = parentOf(requireBead(view, id));
    for (const other of parked) {
      const news = `${caller.actor} dropped ${id}, ${other === parent ? 'its last open child' : 'which it waits for'}.`;
      await stopBead(store, other, news, caller);
      if (other === parent) leaveUnfinished(store, parent, news);
    }
    takeQuestionsBack(store, dropped);
    const ancestors = view.ancestors([id]).filter(({ status }) => status !== 'closed');
    await ledger.close(
      dropped.map((each) => ({ id: each, reason: DROPPED })),
      caller.actor,
    );
    await reopenIfClosed(store, ancestors, caller.actor);
    // The beads are closed by now, so their runs end as cancelled and park nothing.
    for (const each of dropped) await stopWorkOn(store, each, caller.actor);
    return dropping;
  });
}
