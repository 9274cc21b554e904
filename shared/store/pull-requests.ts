// The stored state of beads' pull requests. The ledger service's `pull-requests` folder decides how it changes.
import type { CheckTerms } from '../config/check-terms.ts';
import type { PullBranch, PullLink } from '../domain/schemas/pull-requests.ts';
import type { Database } from './database.ts';

/** It is stored before anything is pushed, so after any crash the pull request is found again by its branch. */
export interface PullRequest extends PullBranch, Pick<CheckTerms, 'label' | 'repoFrom' | 'role'> {
  beadId: string;
  repo: string;
  link?: PullLink;
  /** It was closed without a merge, and its bead has been told. */
  closed?: boolean;
  /** The keys of the feedback that the agent has been sent. */
  sent: string[];
  remarks: string[];
  /** The last job, which is live for as long as its lease is. `runId` is the submission that it is for. */
  job?: { id: string; runId?: string };
  readAt?: number;
  /** How many reads have found nothing for the agent since the last push. Zero asks for a read at once. */
  quietReads: number;
  /** `limited`: it is the forge's rate limit, which holds every pull request of the repository. */
  fault?: { message: string; strikes: number; retryAt: number; limited?: boolean };
  /** Rises with each change. */
  version: number;
}

export class PullRequests {
  constructor(private readonly db: Database) {}

  get(beadId: string): PullRequest | undefined {
    return this.db.one<PullRequest>('SELECT doc FROM pull_requests WHERE bead = ?', beadId);
  }

  open(): PullRequest[] {
    return this.db.all<PullRequest>('SELECT doc FROM pull_requests WHERE open = 1 ORDER BY bead');
  }

  /** Those that a live job has in hand. */
  inHand(): PullRequest[] {
    return this.db.all<PullRequest>(
      `SELECT doc FROM pull_requests JOIN landing_leases ON job = doc ->> '$.job.id'`,
    );
  }

  save(pull: PullRequest): void {
    const doc = JSON.stringify({ ...pull, version: pull.version + 1 });
    this.db.run('REPLACE INTO pull_requests VALUES (?, ?, ?)', pull.beadId, Number(!pull.closed), doc);
  }

  drop(beadId: string): void {
    this.db.run('DELETE FROM pull_requests WHERE bead = ?', beadId);
  }
}
