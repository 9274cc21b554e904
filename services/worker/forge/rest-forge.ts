// The part of a forge's API that Gitea has modelled on GitHub's.
import {
  ForgeError,
  ifFound,
  type CiResult,
  type Comment,
  type Forge,
  type Pull,
  type Review,
} from './forge.ts';
import type { ForgeHttp } from './http.ts';

export interface RawPull {
  number: number;
  html_url: string;
  state: string;
  merged_at: string | null;
  merge_commit_sha: string | null;
  mergeable?: boolean | null;
  head: { sha: string };
  body: string | null;
}

export interface RawComment {
  id: number | bigint;
  /** Null once the account has been deleted. */
  user: { login: string } | null;
  body: string | null;
}

export interface RawReview extends RawComment {
  state: string;
  dismissed?: boolean;
}

export interface RawStatus {
  context: string;
  description: string | null;
  target_url: string | null;
}

const VERDICTS: Record<string, Review['verdict']> = {
  APPROVED: 'approved',
  CHANGES_REQUESTED: 'changes',
  REQUEST_CHANGES: 'changes',
  COMMENTED: 'none',
  COMMENT: 'none',
};

export function pullOf(raw: RawPull): Pull {
  const state = raw.merged_at ? 'merged' : raw.state === 'open' ? 'open' : 'closed';
  const mergeCommit = (state === 'merged' && raw.merge_commit_sha) || undefined;
  const { number, html_url: url, head, mergeable } = raw;
  return {
    number,
    url,
    state,
    head: head.sha,
    body: raw.body ?? '',
    mergeCommit,
    mayConflict: mergeable === false,
  };
}

export function commentOf({ id, user, body }: RawComment): Comment {
  return { id: String(id), author: user?.login ?? '', text: body ?? '' };
}

export function reviewsOf(raw: RawReview[]): Review[] {
  return raw.flatMap((review) => {
    const verdict = VERDICTS[review.state];
    return verdict && !review.dismissed ? { ...commentOf(review), verdict } : [];
  });
}

export function resultOfStatus({ context, description, target_url }: RawStatus, state: string): CiResult {
  return {
    name: context,
    state: state === 'failure' || state === 'error' ? 'failed' : state === 'pending' ? 'pending' : 'passed',
    detail: [description, target_url].filter(Boolean).join('\n'),
  };
}

export abstract class RestForge {
  constructor(protected readonly http: ForgeHttp) {}

  async get(number: number): Promise<Pull> {
    return pullOf((await this.http.get<RawPull>(`/pulls/${number}`)).data);
  }

  async open(request: Parameters<Forge['open']>[0]): Promise<Pull> {
    return pullOf((await this.http.write<RawPull>('POST', '/pulls', request)).data);
  }

  async close(number: number): Promise<void> {
    await this.http.write('PATCH', `/pulls/${number}`, { state: 'closed' });
  }

  async comment(number: number, body: string): Promise<void> {
    await this.http.write('POST', `/issues/${number}/comments`, { body });
  }

  async canWrite(user: string): Promise<boolean> {
    if (user === '') return false;
    const answer = await ifFound(
      this.http.get<{ permission: string }>('/collaborators/{user}/permission', { user }),
    );
    return ['write', 'admin', 'owner'].includes(answer?.data.permission ?? '');
  }

  /** GitHub tells an app's token nothing of its permissions here. */
  protected async requirePermission(permission: 'push' | 'admin', lack: string): Promise<void> {
    const { data } = await this.http.get<{ permissions?: Record<string, boolean> }>('');
    if (data.permissions?.[permission] === false) throw new ForgeError(lack);
  }
}
