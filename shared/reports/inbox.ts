// What waits for a person.
import { bodyOf, openQuestions } from '../domain/thread.ts';
import type { Store } from '../store/store.ts';
import type { Question, Parked } from './schemas.ts';

/** The oldest first. */
export function questionsOf({ view, progress }: Store): Question[] {
  const questions = view.asking().flatMap(({ bead: { id, title } }) =>
    openQuestions(view.thread(id)).map((comment) => ({
      beadId: id,
      title,
      author: comment.author,
      text: bodyOf(comment),
      askedAt: comment.created_at,
      forwardedTo: progress.get(id).questionBead,
    })),
  );
  return questions.sort((a, b) => Date.parse(a.askedAt) - Date.parse(b.askedAt));
}

export function parkedOf({ view, progress }: Store): Parked[] {
  return progress.parked().map(({ beadId, reason = '', attempts }) => ({
    beadId,
    title: view.bead(beadId)?.title ?? '',
    reason,
    attempts,
  }));
}
