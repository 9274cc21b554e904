// Gives the comments of an import a form in which bd keeps every one.
import type { Comment } from '../../../../shared/domain/bead.ts';
import { SECOND } from '../../../../shared/support/time.ts';

const secondOf = ({ created_at: at }: Comment): number => Math.floor(Date.parse(at) / SECOND);

/** br counts the comments of each ledger from 1, and bd takes an id to be unique among all ledgers. It makes a new one. */
export function withoutSerialId(comment: Comment): Comment {
  return /^\d+$/.test(String(comment.id)) ? { ...comment, id: undefined } : comment;
}

/**
 * For a bd that takes two comments by one author in one second to be the same, whatever they say. The later one moves
 * to the next free second, and finds itself there if it is imported again. `stored` is the ledger's own thread.
 */
export function inSeparateSeconds(comments: Comment[], stored: Comment[]): Comment[] {
  const texts = new Map(stored.map((comment) => [`${secondOf(comment)} ${comment.author}`, comment.text]));
  return comments.map((comment) => {
    let second = secondOf(comment);
    while (texts.getOrInsert(`${second} ${comment.author}`, comment.text) !== comment.text) second++;
    return { ...comment, created_at: new Date(second * SECOND).toISOString() };
  });
}
