// What Rouse needs of a forge. github.ts and gitea.ts provide it.
import type { PullLink } from '../../../shared/domain/schemas/pull-requests.ts';
import { RouseError } from '../../../shared/support/errors.ts';

export interface Pull extends PullLink {
  state: 'open' | 'merged' | 'closed';
  head: string;
  body: string;
  /** The commit that a merge put on the base. */
  mergeCommit?: string;
  /** The forge says that it cannot merge it, which is not always because of a conflict. */
  mayConflict: boolean;
}

export interface Comment {
  id: string;
  author: string;
  text: string;
}

export interface Review extends Comment {
  verdict: 'approved' | 'changes' | 'none';
}

export interface LineComment {
  path: string;
  line?: number;
  text: string;
}

/** A commit status, or one of GitHub's check runs. */
export interface CiResult {
  name: string;
  state: 'passed' | 'failed' | 'pending';
  detail: string;
}

/** Lists are whole, and the oldest comes first. */
export interface Forge {
  /** Says what the token lacks, if anything. */
  checkAccess(): Promise<void>;
  /** The pull request that was made from a branch, in whatever state. */
  find(branch: string, base: string): Promise<Pull | undefined>;
  get(number: number): Promise<Pull>;
  open(request: { head: string; base: string; title: string; body: string }): Promise<Pull>;
  close(number: number): Promise<void>;
  comment(number: number, text: string): Promise<void>;
  comments(number: number): Promise<Comment[]>;
  /** Without drafts, and without those that were dismissed. */
  reviews(number: number): Promise<Review[]>;
  lineComments(number: number, reviewId: string): Promise<LineComment[]>;
  ciResults(commit: string): Promise<CiResult[]>;
  canWrite(user: string): Promise<boolean>;
}

export class ForgeError extends RouseError {
  constructor(
    message: string,
    readonly status?: number,
    /** Set if the forge's rate limit was reached. */
    readonly waitSeconds?: number,
  ) {
    super('unavailable', message);
  }
}

/** Turns the forge's "not found" into undefined. */
export function ifFound<T>(request: Promise<T>): Promise<T | undefined> {
  return request.catch((error: unknown) => {
    if (error instanceof ForgeError && error.status === 404) return undefined;
    throw error;
  });
}
