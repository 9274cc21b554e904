// What follows, for a bead and its stored pull request, from what a worker found on the forge.
import type { AgentMap } from '../../../shared/config/agent-map.ts';
import type { PullFinding } from '../../../shared/domain/schemas/pull-requests.ts';
import type { Submission } from '../../../shared/store/merge-queues.ts';
import type { PullRequest } from '../../../shared/store/pull-requests.ts';
import { unique } from '../../../shared/support/lists.ts';
import { concludeSubmission } from '../landing/change-queue.ts';
import { noteOnRun } from '../landing/check-evidence.ts';
import { returned } from '../landing/endings.ts';
import { cancelSubmission } from '../landing/steering.ts';
import type { WritableStore } from '../writable-store.ts';

type Open = Extract<PullFinding, { kind: 'open' }>;

function reasonToReturn({ requests, failures }: Open, url: string): string {
  const authors = unique(requests.map(({ author }) => author)).join(', ');
  const asked =
    authors && `${authors} asked for changes on ${url}. What they said is in the bead's comments.`;
  return [asked, ...failures.map(({ text }) => text)].filter(Boolean).join('\n\n');
}

/**
 * Returns what is to be stored of the pull request, or undefined to forget it. The bead comes first:
 * after a crash between the two, the next job finds the same again.
 */
export function applyFinding(
  store: WritableStore,
  agentMap: AgentMap,
  pull: PullRequest,
  finding: PullFinding,
  submission: Submission | undefined,
): PullRequest | undefined {
  const isOver = finding.kind !== 'open' && finding.kind !== 'returned';
  // A pull request that has ended is kept for the bead's next run, which then learns how.
  if (!submission)
    return isOver && store.view.standing(pull.beadId)?.state === 'done'
      ? undefined
      : { ...pull, closed: isOver };

  const { runId, beadId } = submission;
  const url = pull.link?.url ?? pull.branch;
  const sendBack = (reason: string): void =>
    void concludeSubmission(store, agentMap, runId, returned(reason));
  switch (finding.kind) {
    case 'open': {
      const { requests, failures, remarks } = finding;
      if (requests.length + failures.length > 0) sendBack(reasonToReturn(finding, url));
      return { ...pull, closed: false, remarks, sent: [...pull.sent, ...failures.map(({ key }) => key)] };
    }
    case 'returned':
      sendBack(finding.reason);
      return pull;
    case 'merged': {
      const { commit } = finding;
      const branch = store.mergeQueues.submissionOf(beadId)?.queue.branch ?? '';
      noteOnRun(store, runId, `${url} was merged as ${commit.slice(0, 12)}`, () => ({ mergedAs: commit }));
      concludeSubmission(store, agentMap, runId, { kind: 'passed' });
      store.eventLog.append({ type: 'landed', beadId, runId, branch, commit });
      return undefined;
    }
    case 'merged-early':
      sendBack(
        `${url} was merged before your latest work had reached it. Keep what the base still lacks, which goes into a new pull request, and close again.`,
      );
      return undefined;
    case 'none':
      noteOnRun(store, runId, 'There was no change to open a pull request for');
      concludeSubmission(store, agentMap, runId, { kind: 'passed' });
      return undefined;
    case 'closed':
      // A person has retried the bead and left its pull request closed, so this work gets a new one.
      if (pull.closed) return undefined;
      cancelSubmission(store, agentMap, beadId, `closing ${url} without a merge`);
      return { ...pull, closed: true };
  }
}
