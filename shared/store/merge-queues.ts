// The stored state of the merge queues. The ledger service's `landing` folder decides how it changes.
import type { CheckTerms } from '../config/check-terms.ts';
import type { Following, Survey } from '../domain/schemas/landing.ts';
import type { Database } from './database.ts';
import { leaseClock, renewedBefore } from './lease-clock.ts';

/** What is known of a submission's change. */
export type Stage =
  /** Nothing. */
  | { kind: 'waiting' }
  /** It passed, but the branch moved or was about to, so it must pass again on the new tip. */
  | { kind: 'passed' }
  /** It was in a batch that failed. Each half of that batch is a `group`, named by its batch and then `a` or `b`. */
  | { kind: 'suspect'; group: string }
  /** It is checked alone: it has failed alone `failures` times on the tip `onto`, or its bead failed before. */
  | {
      kind: 'alone';
      failures: number;
      onto?: string;
      /** Whether `onto` had passed by then, and whether the check has passed without this change since. */
      ontoWasGreen?: boolean;
      tipPassed?: boolean;
      /** How the change fares on the commit that it started from. */
      own?: 'passed' | 'failed';
    }
  /** It fails on a tip that fails by itself, and waits for that to change. */
  | { kind: 'kept'; onto: string }
  /** It passed alone, as `commit` on `onto`, and waits for approval. `asked` is a role, or else why a person is. */
  | { kind: 'review'; commit: string; onto: string; asked?: { at: string; role?: string; reason: string } }
  /** It passed alone, as `commit` on `onto`, and the rest is up to its pull request. */
  | { kind: 'delivering'; commit: string; onto: string };

export interface Submission extends CheckTerms {
  runId: string;
  beadId: string;
  priority: number;
  arrival: number;
  /** The commit that its work started from. */
  base?: string;
  stage: Stage;
  /** How many jobs have started since its own last one. */
  passedOver: number;
  /** It has passed once without landing, so it is now checked only where a pass lands. */
  laneOnly?: boolean;
  /** It waits for this bead, which is resolving a conflict in the same files. */
  behind?: string;
  /** When its commit was found missing, on the lease clock. Zero once the wait for its workspace to be salvaged is over. */
  awaitsSalvageSince?: number;
  /** The protected files that it changes, once a worker has found some. */
  protectedFiles?: string[];
  approved?: boolean;
  /** When it was last stacked, it added no commit. */
  empty?: boolean;
  /** It takes its bead's landed commit out again. */
  reverts?: boolean;
  /** The commits that a worker was allowed to put on the branch for it. */
  pushed: string[];
  /** The last of those may be on the branch. */
  maybeLanded?: boolean;
}

export interface Job extends Pick<CheckTerms, 'label' | 'repoFrom' | 'role' | 'settings' | 'retries'> {
  id: string;
  /**
   * `stack` checks submissions on top of the tip, `tip` checks the tip alone, `own` checks one submission on the
   * commit that it started from, and `follow` only brings the branch up to date with `base`.
   */
  kind: 'stack' | 'tip' | 'own' | 'follow';
  runIds: string[];
  /** One job at a time holds the lane, which is the right to move the branch. */
  lane: boolean;
  /** An earlier tip that stands in for the present one, so that all checks of one failure are of the same code. */
  onto?: string;
  /** The tip as the queue knew it when the job started. */
  knownTip?: string;
  /** For a `stack` of suspects. */
  group?: string;
}

export interface Verdict {
  commit: string;
  settings: string;
  /** `failed` is not final: the commit is a stack, or a tip with retries left. */
  result: 'green' | 'failed' | 'red';
  failures: number;
  /** For a red tip: what its check printed last. */
  output?: string;
}

/** Limits new runs for as long as the tip is not known to pass. */
export interface TipWatch extends CheckTerms {
  /** The runs that have started before there was a verdict, and while the tip was red. */
  unverifiedRuns: number;
  redRuns: number;
}

/** The queue of one merge branch in one repository. */
export interface MergeQueue {
  repo: string;
  branch: string;
  /** The branch as a worker last saw it. Without `surveyedAt`, a worker is to look again at once. */
  survey?: Survey;
  surveyedAt?: number;
  following: Following;
  submissions: Submission[];
  jobs: Job[];
  /** The most recent, the newest last. */
  verdicts: Verdict[];
  watches: TipWatch[];
  /** For each check's settings, the bead that last landed through it. */
  lastLanded: Record<string, string>;
  /** The open beads on which a role reviews, each with the run whose work that is. */
  reviewBeads: Record<string, string>;
  /** Git is failing, and no job starts before `retryAt`. */
  fault?: { message: string; strikes: number; retryAt: number };
  /** Rises with each change. It also numbers arrivals. */
  version: number;
}

export function needsApproval({ approved, review, protectedFiles }: Submission): boolean {
  return !approved && (review !== undefined || protectedFiles !== undefined);
}

/** After its check it will wait for someone, so it is checked alone and does not land. */
export function stopsAfterCheck(submission: Submission): boolean {
  return Boolean(submission.delivers) || needsApproval(submission);
}

/** It waits for a reviewer or a forge, and holds no place in the queue. */
export function awaitsReviewOrForge({ stage }: Submission): boolean {
  return stage.kind === 'review' || stage.kind === 'delivering';
}

/** Where a submission goes once it has passed alone, or has been approved. */
export function stageAfterPass(
  submission: Submission,
  { commit, onto }: { commit: string; onto: string },
): Stage {
  if (needsApproval(submission)) return { kind: 'review', commit, onto };
  return submission.delivers ? { kind: 'delivering', commit, onto } : { kind: 'passed' };
}

export function verdictOn(
  { verdicts }: MergeQueue,
  commit: string | undefined,
  settings: string,
): Verdict | undefined {
  return verdicts.find((each) => each.commit === commit && each.settings === settings);
}

/** What is known of the tip under one check's settings. Undefined until that is final. */
export function tipVerdict(queue: MergeQueue, settings: string): Verdict | undefined {
  const verdict = verdictOn(queue, queue.survey?.tip, settings);
  return verdict?.result === 'failed' ? undefined : verdict;
}

export function emptyQueue(repo: string, branch: string): MergeQueue {
  return {
    repo,
    branch,
    following: {},
    submissions: [],
    jobs: [],
    verdicts: [],
    watches: [],
    lastLanded: {},
    reviewBeads: {},
    version: 0,
  };
}

export class MergeQueues {
  constructor(private readonly db: Database) {}

  all(): MergeQueue[] {
    return this.db.all<MergeQueue>('SELECT doc FROM merge_queues ORDER BY repo, branch');
  }

  besides({ repo, branch }: MergeQueue): MergeQueue[] {
    return this.db.all<MergeQueue>(
      'SELECT doc FROM merge_queues WHERE (repo, branch) != (?, ?)',
      repo,
      branch,
    );
  }

  get(repo: string, branch: string): MergeQueue {
    const sql = 'SELECT doc FROM merge_queues WHERE repo = ? AND branch = ?';
    return this.db.one<MergeQueue>(sql, repo, branch) ?? emptyQueue(repo, branch);
  }

  /** Read the queue in the same transaction: commands in other processes write here too. */
  save(queue: MergeQueue): void {
    queue.version++;
    this.db.run(
      'REPLACE INTO merge_queues VALUES (?, ?, ?)',
      queue.repo,
      queue.branch,
      JSON.stringify(queue),
    );
  }

  submissions(): Submission[] {
    return this.all().flatMap((queue) => queue.submissions);
  }

  submissionOf(beadId: string): { queue: MergeQueue; submission: Submission } | undefined {
    for (const queue of this.all()) {
      const submission = queue.submissions.find((each) => each.beadId === beadId);
      if (submission) return { queue, submission };
    }
    return undefined;
  }

  /** A job has a lease, as a run has. */
  startLease(jobId: string): void {
    this.db.run('REPLACE INTO landing_leases VALUES (?, ?)', jobId, leaseClock());
  }

  /** False for an id that is no live job's. */
  renewLease(jobId: string): boolean {
    return this.db.run('UPDATE landing_leases SET renewed_at = ? WHERE job = ?', leaseClock(), jobId) > 0;
  }

  endLease(jobId: string): void {
    this.db.run('DELETE FROM landing_leases WHERE job = ?', jobId);
  }

  silentSince(time: number): string[] {
    return renewedBefore(this.db.all('SELECT json_array(job, renewed_at) FROM landing_leases'), time);
  }
}
