// Changes to beads, under the same rules on both ledgers.
import { stampOf, type Bead } from '../../../shared/domain/bead.ts';
import { MAX_REASON_BYTES } from '../../../shared/domain/limits.ts';
import type { NewBead } from '../../../shared/domain/schemas/beads.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import { requireBead, requireStanding } from '../../../shared/store/view/view.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import type { WritableStore } from '../writable-store.ts';
import { admitBead, requireOwnBead } from './agent-rules.ts';
import { protectQuestionBeads } from './answer-rules.ts';
import { draftOf } from './draft.ts';
import { claimOrCloseWrite, lockedWrite } from './locked-write.ts';
import { checkLink, checkText, claimRefusal, closeObstacle } from './rules.ts';

export function add(store: WritableStore, input: NewBead, caller: Caller): Promise<Bead> {
  const draft = draftOf(input);
  const ids = draft.links.map(({ target }) => target);
  return lockedWrite(store, caller, ids, async (context) => {
    if (context.run) await protectQuestionBeads(store, context.run, ids);
    const { earlier, stamps: metadata } = await admitBead(store, caller, context, draft.title);
    // A bead that this very request began may still lack its links, which `create` adds.
    if (earlier && stampOf(earlier, 'request') !== caller.request) return earlier;
    for (const link of draft.links) checkLink(store.view, { issue_type: draft.type }, link);
    return store.ledger.create({ ...draft, metadata }, caller.actor);
  });
}

async function take(store: WritableStore, id: string, actor: string): Promise<Bead> {
  const refusal = (): string | undefined => claimRefusal(store.view, requireStanding(store.view, id), actor);
  const obstacle = refusal();
  if (obstacle) throw new RouseError('conflict', `${obstacle}.`);
  await store.ledger.claim([id], actor);
  const bead = requireBead(store.view, id);
  if (bead.status !== 'in_progress' || bead.assignee !== actor)
    throw new RouseError('conflict', `${refusal() ?? `${id} was taken`}.`);
  return bead;
}

export function claim(store: WritableStore, { id }: { id: string }, caller: Caller): Promise<Bead> {
  return claimOrCloseWrite(store, caller, [id], async ({ run, repeat }) => {
    if (run) requireOwnBead(run, id, 'claim');
    const bead = requireBead(store.view, id);
    const landed = repeat && bead.status === 'in_progress' && bead.assignee === caller.actor;
    return run || landed ? bead : take(store, id, caller.actor);
  });
}

/** Null when nothing is ready. An agent gets its own bead. */
export function claimNext(
  store: WritableStore,
  { label }: { label?: string },
  caller: Caller,
): Promise<Bead | null> {
  return claimOrCloseWrite(store, caller, [], async ({ run }) => {
    if (run) return run.closeReason === undefined ? requireBead(store.view, run.beadId) : null;
    await store.ledger.sync('unclosed');
    const [best] = store.view.list({ state: 'ready', label, takeableBy: caller.actor, limit: 1 });
    return best ? take(store, best.bead.id, caller.actor) : null;
  });
}

/** For an agent this is a request, which takes effect when its run ends. Closing twice keeps the first reason. */
export function close(
  store: WritableStore,
  { id, reason = 'Done' }: { id: string; reason?: string },
  caller: Caller,
): Promise<{ bead: Bead; effect: 'closed' | 'requested' | 'none' }> {
  checkText('close reason', reason, MAX_REASON_BYTES);
  return claimOrCloseWrite(store, caller, [id], async ({ run }) => {
    if (run) {
      requireOwnBead(run, id, 'close');
      await protectQuestionBeads(store, run, [id]);
      store.runs.amend(run.id, { closeReason: reason });
      return { bead: requireBead(store.view, id), effect: 'requested' };
    }
    await store.ledger.refreshChildren(id);
    const standing = requireStanding(store.view, id);
    if (standing.state === 'done') return { bead: standing.bead, effect: 'none' };
    const obstacle = closeObstacle(store.view, standing, caller.actor);
    if (obstacle) throw new RouseError('conflict', `${obstacle}.`);
    await store.ledger.close([{ id, reason, verbatim: true }], caller.actor);
    return { bead: requireBead(store.view, id), effect: 'closed' };
  });
}
