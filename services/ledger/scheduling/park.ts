import { isOurs, FLEET_ACTOR } from '../../../shared/domain/claim.ts';
import { shellWord } from '../../../shared/support/text.ts';
import { commentOnce } from '../request-log.ts';
import type { WritableStore } from '../writable-store.ts';

export function parkingComment(beadId: string, reason: string): string {
  return `Parked: ${reason}\n\nTo try again: rouse retry ${shellWord(beadId)}`;
}

/** Parks a bead that has no run. The caller holds the lock and has refreshed the bead. */
export async function park(
  store: WritableStore,
  beadId: string,
  reason: string,
  request: string,
): Promise<void> {
  const past = store.progress.get(beadId);
  const claim = past.claim && isOurs(store.view.bead(beadId), past.claim) ? past.claim : undefined;
  await commentOnce(store, request, { id: beadId, text: parkingComment(beadId, reason), actor: FLEET_ACTOR });
  const release = claim && { assignee: claim.before.assignee ?? '', unstamp: true };
  await store.ledger.update([beadId], { status: 'blocked', ...release }, claim?.actor ?? FLEET_ACTOR);
  store.db.transaction(() => {
    const wasSplit = past.hold === 'split' || past.wasSplit;
    store.progress.set({ ...past, hold: 'parked', wasSplit, reason, dueAt: undefined, claim: undefined });
    store.eventLog.append({ type: 'parked', beadId, reason });
  });
}
