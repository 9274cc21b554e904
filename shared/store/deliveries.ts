// Joins the stored pull requests with the submissions that wait on them, and says what each needs next.
import type { Submission } from './merge-queues.ts';
import { PullRequests, type PullRequest } from './pull-requests.ts';
import type { Store } from './store.ts';

export interface Delivery {
  pull: PullRequest;
  /** Left out while the bead is with its agent, in its check or parked. */
  submission?: Submission;
  needs?: 'push' | 'read' | 'close';
}

/** The run's id keeps the branch apart from that of any earlier pull request, even one that Rouse has forgotten. */
function newPullRequest(repo: string, { beadId, runId, label, repoFrom, role }: Submission): PullRequest {
  const branch = `rouse/pr/${beadId.replace(/[^\w-]/g, '-').slice(0, 100)}-${runId.slice(-6)}`;
  return { beadId, repo, label, repoFrom, role, branch, sent: [], remarks: [], quietReads: 0, version: 0 };
}

function isWithdrawn({ view, runs }: Store, beadId: string): boolean {
  const isOver = (view.standing(beadId)?.state ?? 'done') === 'done';
  return isOver || runs.list({ beadId, limit: 1 })[0]?.outcome === 'cancelled';
}

export function deliveries(store: Store): Delivery[] {
  const pulls = new PullRequests(store.db);
  const waiting = store.mergeQueues.all().flatMap(({ repo, submissions }) =>
    submissions
      .filter(({ stage }) => stage.kind === 'delivering')
      .map((submission): Delivery => {
        const pull = pulls.get(submission.beadId) ?? newPullRequest(repo, submission);
        return { pull, submission, needs: pull.pushed?.runId === submission.runId ? 'read' : 'push' };
      }),
  );
  const ids = new Set(waiting.map(({ pull }) => pull.beadId));
  const others = pulls
    .open()
    .filter(({ beadId }) => !ids.has(beadId))
    .map((pull): Delivery => ({ pull, needs: isWithdrawn(store, pull.beadId) ? 'close' : undefined }));
  return [...waiting, ...others];
}
