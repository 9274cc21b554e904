// Beads that conflicted on the same files resolve their conflicts one after another, so that each does it once.
import { awaitsReviewOrForge, type MergeQueue } from '../../../shared/store/merge-queues.ts';
import type { Progress } from '../../../shared/store/progress.ts';
import type { Store } from '../../../shared/store/store.ts';
import { ViewEditor } from '../backends/view-editor.ts';
import { waitsOnOthers } from './next-job.ts';

/** A bead loses its turn while it is parked, blocked, waiting for an answer, or in a person's hands. */
const RESOLVING = `SELECT p.doc FROM progress p CROSS JOIN beads b ON b.id = p.bead
  WHERE p.doc ->> 'conflict' IS NOT NULL AND (p.hold IS NULL OR p.hold IN ('backoff', 'landing'))
    AND (b.state = 'ready' AND b.family = 'none' OR p.hold IS 'landing' OR EXISTS (SELECT 1 FROM runs WHERE bead = b.id AND open = 1))`;

function overlaps({ conflict }: Progress, files: readonly string[] = []): boolean {
  return conflict?.files.some((file) => files.includes(file)) ?? false;
}

/** The beads whose turn it is. A submission that waits for a red tip or a reviewer would hold the others up for nothing. */
function resolving({ db }: Store, queues: MergeQueue[]): Progress[] {
  const idle = queues.flatMap(({ submissions }) => submissions.filter(waitsOnOthers));
  return db.all<Progress>(RESOLVING).filter(({ beadId }) => !idle.some((each) => each.beadId === beadId));
}

/** The waiting beads that no resolving bead stands before, the earliest conflict first. */
export function dueTurns(store: Store): Progress[] {
  const waiting = store.progress
    .held('conflict', `b.state = 'ready'`)
    .sort((a, b) => (a.conflict?.at ?? 0) - (b.conflict?.at ?? 0));
  const holders = waiting.length > 0 ? resolving(store, store.mergeQueues.all()) : [];
  return waiting.filter(
    (each) => !holders.some((holder) => overlaps(holder, each.conflict?.files)) && holders.push(each),
  );
}

export function startDueTurns(store: Store): void {
  if (dueTurns(store).length === 0) return;
  ViewEditor.edit(store.view, (editor) => {
    for (const due of dueTurns(store)) {
      store.progress.set({ ...due, hold: undefined });
      editor.touch([due.beadId]);
    }
  });
}

/** Other work on those files waits too, or it could overtake the resolving bead again and again. */
export function holdBehindResolvers(
  store: Store,
  queue: MergeQueue,
  queues: MergeQueue[],
  cannotStart: (beadId: string) => boolean,
): void {
  if (queue.submissions.length === 0) return;
  const holders = resolving(store, queues).filter(({ beadId }) => !cannotStart(beadId));
  for (const each of queue.submissions) {
    const isExempt =
      each.maybeLanded ||
      awaitsReviewOrForge(each) ||
      holders.length === 0 ||
      holders.some(({ beadId }) => beadId === each.beadId);
    const files = isExempt ? [] : store.runs.require(each.runId).work?.files;
    each.behind = holders.find((holder) => overlaps(holder, files))?.beadId;
  }
}
