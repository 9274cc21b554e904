// Beads' pull requests, as `status`, `drain` and `why` show them.
import type { PullRequestStatus } from '../domain/schemas/pull-requests.ts';
import { deliveries } from '../store/deliveries.ts';
import type { Store } from '../store/store.ts';
import { sentence } from '../support/text.ts';
import { iso } from '../support/time.ts';
import type { Why } from './schemas.ts';

const STATES = { push: 'pushing', read: 'open', close: 'closing' } as const;

const WORDS: Record<PullRequestStatus['state'], string> = {
  pushing: 'has passed its check, and is to be pushed to its pull request',
  open: 'waits for its pull request to be merged',
  revising: 'is to be revised for its pull request',
  closing: 'was withdrawn, and its pull request is to be closed',
};

export function pullRequestStatuses(store: Store): PullRequestStatus[] {
  return deliveries(store).map(({ pull: { beadId, link, readAt, remarks, fault }, needs }) => ({
    beadId,
    url: link?.url,
    state: needs ? STATES[needs] : 'revising',
    readAt: readAt === undefined ? undefined : iso(readAt),
    remarks: needs === 'read' ? remarks : [],
    problem: fault?.message,
  }));
}

export function describePullRequest({ beadId, url, state, remarks, problem }: PullRequestStatus): string {
  const more = [...remarks, ...(problem ? [`It is held up, which spends no attempt: ${problem}`] : [])];
  const words = [`${beadId} ${WORDS[state]}${url ? ` (${url})` : ''}.`, ...more.map(sentence)].join(' ');
  // Names of checks and the forge's errors are other people's text, on its way to a terminal.
  return words.replace(/\p{Cc}/gu, '');
}

/** Undefined unless the bead's work has passed, and only the forge is left. */
export function explainPullRequest(store: Store, id: string): Why | undefined {
  const status = pullRequestStatuses(store).find(({ beadId }) => beadId === id);
  if (status?.state !== 'open' && status?.state !== 'pushing') return undefined;
  const advice = status.problem
    ? 'Rouse keeps trying. To test the token and the remote: rouse doctor'
    : status.state === 'open' && 'Merge it, ask for changes or close it.';
  const idle = store.workers.alive().length === 0 && 'Rouse sees it only while a fleet runs: rouse up';
  return {
    code: 'pull-request',
    summary: describePullRequest(status),
    next: (status.problem ? advice : [advice, idle].filter(Boolean).join(' ')) || undefined,
  };
}
