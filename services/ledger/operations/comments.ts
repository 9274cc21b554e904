// Comments, questions, notes and delegation.
import type { Bead, Comment } from '../../../shared/domain/bead.ts';
import { tagged, type CommentKind } from '../../../shared/domain/thread.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import { demandStanding } from '../../../shared/store/view/view.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { commentOnce } from '../request-log.ts';
import type { Books } from '../writable-store.ts';
import { add } from './beads.ts';
import { current, write } from './locked-write.ts';
import { checkText } from './rules.ts';

export function comment(
  books: Books,
  { id, text, kind }: { id: string; text: string; kind?: CommentKind },
  caller: Caller,
): Promise<Comment> {
  checkText(kind?.toLowerCase() ?? 'comment', text);
  return write(books, caller, [id], async () => {
    demandStanding(books.view, id);
    await commentOnce(books, caller.request, {
      id,
      text: kind ? tagged(kind, text) : text,
      actor: caller.actor,
    });
    return books.view.thread(id).at(-1) as Comment;
  });
}

export function delegate(
  books: Books,
  { id, label, title }: { id: string; label: string; title: string },
  caller: Caller,
): Promise<Bead> {
  const description = `Follow-up from ${id}. Created by ${caller.actor}.`;
  return add(
    books,
    { title, description, labels: [label], links: [{ target: id, type: 'discovered-from' }] },
    caller,
  );
}

async function claimedBead(books: Books, { run, actor }: Caller): Promise<string> {
  const own = run && books.runs.demandLive(run).beadId;
  if (own) return own;
  await current(books, { scope: 'unclosed' });
  const [first, second] = books.view.list({ state: 'claimed', assignee: actor, limit: 2 });
  if (first && !second) return first.bead.id;
  throw new RouseError(
    'invalid',
    `${actor} has ${first ? 'more than one' : 'no'} claimed bead. Name one with --bead ID.`,
  );
}

/** Attaches the reason for a decision to a bead: by default, the one that the caller has claimed. */
export async function note(
  books: Books,
  { id, text }: { id?: string; text: string },
  caller: Caller,
): Promise<Comment> {
  return comment(books, { id: id ?? (await claimedBead(books, caller)), text, kind: 'NOTE' }, caller);
}
