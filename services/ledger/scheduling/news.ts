// Keeps track of what a run's agent has seen of its bead, so that no person's word is passed over.
import type { Bead, Comment } from '../../../shared/domain/bead.ts';
import { FLEET_ACTOR } from '../../../shared/domain/claim.ts';
import { MAX_NOTE_BYTES } from '../../../shared/domain/limits.ts';
import { hasBead, type BeadRun, type Run } from '../../../shared/domain/run.ts';
import { isModel } from '../../../shared/domain/runner-kinds.ts';
import type { News, Seen } from '../../../shared/domain/schemas/conversation.ts';
import { kindOf } from '../../../shared/domain/thread.ts';
import type { Store } from '../../../shared/store/store.ts';
import { sha256 } from '../../../shared/support/ids.ts';
import { withCutMarked } from '../../../shared/support/text.ts';

const TEXT_FIELDS = ['title', 'description', 'design', 'acceptance_criteria', 'notes'];
/** Longer than any note, with its tag. */
export const MAX_COMMENT_SHOWN = MAX_NOTE_BYTES + 100;
const MAX_COMMENTS_AT_ONCE = 20;

function textOf(bead: Bead | undefined, field: string): string {
  const text = bead?.[field];
  return typeof text === 'string' ? text : '';
}

export function digestsOf(bead: Bead | undefined): Seen['texts'] {
  return Object.fromEntries(TEXT_FIELDS.map((field) => [field, sha256(textOf(bead, field)).slice(0, 16)]));
}

/** A script gets only what was told to it, since it may comment under any name and would rarely read the rest. */
function isNews(run: BeadRun, comment: Comment): boolean {
  if (kindOf(comment) === 'TELL') return true;
  return isModel(run) && comment.author !== run.claim.actor && comment.author !== FLEET_ACTOR;
}

/**
 * What the run's agent has not seen, if there is anything. The bead and its thread must be fresh in the view.
 * `sent` is left out too: it is on its way to the agent.
 */
export function unseenNews({ view }: Store, run: Run, sent?: Seen): News | undefined {
  if (!hasBead(run) || !run.seen) return undefined;
  const standing = view.standing(run.beadId);
  if (!standing) return undefined;

  const seen: Seen = { comments: Math.max(run.seen.comments, sent?.comments ?? 0), texts: {} };
  const comments: News['comments'] = [];
  for (let next = seen.comments; comments.length === 0 && next < standing.comments;) {
    const some = view.threadPart(run.beadId, next, MAX_COMMENTS_AT_ONCE, MAX_COMMENT_SHOWN);
    if (some.length === 0) break;
    for (const comment of some) {
      next++;
      if (!isNews(run, comment)) continue;
      comments.push({ author: comment.author, text: comment.text });
      // No further than the last news: a person's comment may yet turn up before one of the agent's own.
      seen.comments = next;
    }
  }

  const changes: News['changes'] = [];
  for (const [field, digest] of Object.entries(isModel(run) ? digestsOf(standing.bead) : {})) {
    if (digest === run.seen.texts[field] || digest === sent?.texts[field]) continue;
    seen.texts[field] = digest;
    changes.push({ field, text: withCutMarked(textOf(standing.bead, field), MAX_COMMENT_SHOWN) });
  }
  return comments.length + changes.length > 0 ? { comments, changes, seen } : undefined;
}

/**
 * Makes an agent's write. What that changes in the text of its own bead is no news to it.
 * The caller holds the lock, or a person's edit could be taken for the agent's.
 */
export async function asOwnWrite<T>(
  { view, runs }: Store,
  run: BeadRun,
  write: () => Promise<T>,
): Promise<T> {
  if (!isModel(run)) return write();
  const before = digestsOf(view.bead(run.beadId));
  const result = await write();
  const { seen } = runs.require(run.id);
  // A field that someone else had changed first stays news.
  const own = Object.entries(digestsOf(view.bead(run.beadId))).filter(
    ([field, digest]) => digest !== before[field] && before[field] === seen?.texts[field],
  );
  if (seen && own.length > 0)
    runs.amend(run.id, { seen: { ...seen, texts: { ...seen.texts, ...Object.fromEntries(own) } } });
  return result;
}
