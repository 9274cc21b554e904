// Comments, questions, notes and delegation.
import type { Bead, Comment } from '../../../shared/domain/bead.ts';
import { kindOf, tagged } from '../../../shared/domain/thread.ts';
import type { Input } from '../../../shared/protocol/catalog.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import { requireStanding } from '../../../shared/store/view/view.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { commentOnce } from '../request-log.ts';
import type { WritableStore } from '../writable-store.ts';
import { requireMayAnswer } from './answer-rules.ts';
import { add } from './beads.ts';
import { requireAsSeen } from './expected.ts';
import { refreshView, lockedWrite } from './locked-write.ts';
import { checkText } from './rules.ts';

export function comment(
  store: WritableStore,
  { id, text, kind, expected }: Input<'comment'>,
  caller: Caller,
): Promise<Comment> {
  checkText(kind?.toLowerCase() ?? 'comment', text);
  const full = kind ? tagged(kind, text) : text;
  const tag = kindOf({ text: full });
  const isAnswer = tag === 'ANSWER';
  // An agent's remark on its own bead overwrites nothing, rests on nothing in it, and is news to nobody.
  // So the bead is read neither before nor after.
  const isOwnRemark =
    !isAnswer && tag !== 'TELL' && !expected && store.runs.get(caller.run ?? '')?.beadId === id;
  return lockedWrite(store, caller, isOwnRemark ? [] : [id], async (context) => {
    // Only a read shows whether the earlier try wrote the comment.
    if (isOwnRemark && context.repeat) await store.ledger.refresh([id]);
    requireStanding(store.view, id);
    await requireAsSeen(store, isAnswer ? 'answer' : 'comment', { id, expected });
    if (isAnswer) await requireMayAnswer(store, context, id);
    await commentOnce(store, caller.request, { id, text: full, actor: caller.actor, unread: isOwnRemark });
    return store.view.thread(id).at(-1) as Comment;
  });
}

export function delegate(
  store: WritableStore,
  { id, label, title }: { id: string; label: string; title: string },
  caller: Caller,
): Promise<Bead> {
  const description = `Follow-up from ${id}. Created by ${caller.actor}.`;
  return add(
    store,
    { title, description, labels: [label], links: [{ target: id, type: 'discovered-from' }] },
    caller,
  );
}

async function claimedBead(store: WritableStore, { run, actor }: Caller): Promise<string> {
  const own = run && store.runs.requireLive(run).beadId;
  if (own) return own;
  await refreshView(store, { scope: 'unclosed' });
  const [first, second] = store.view.list({ state: 'claimed', assignee: actor, limit: 2 });
  if (first && !second) return first.bead.id;
  throw new RouseError(
    'invalid',
    `${actor} has ${first ? 'more than one' : 'no'} claimed bead. Name one with --bead ID.`,
  );
}

/** Attaches the reason for a decision to a bead: by default, the one that the caller has claimed. */
export async function note(
  store: WritableStore,
  { id, text }: { id?: string; text: string },
  caller: Caller,
): Promise<Comment> {
  return comment(store, { id: id ?? (await claimedBead(store, caller)), text, kind: 'NOTE' }, caller);
}
