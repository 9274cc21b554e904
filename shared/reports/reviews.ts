import type { Store } from '../store/store.ts';
import type { AwaitedReview } from './review-schemas.ts';

/** The oldest first. Those that a role is reviewing are left out. */
export function reviewsOf({ mergeQueues, view, runs }: Store): AwaitedReview[] {
  const submissions = mergeQueues.submissions();
  const reviews = submissions.flatMap(({ beadId, runId, stage }) => {
    if (stage.kind !== 'review' || !stage.asked || stage.asked.role) return [];
    const [title, commit] = [view.bead(beadId)?.title ?? '', runs.get(runId)?.work?.commit ?? ''];
    return { beadId, title, commit, reason: stage.asked.reason, askedAt: stage.asked.at };
  });
  return reviews.sort((a, b) => a.askedAt.localeCompare(b.askedAt));
}
