import type { CiResult, Comment, Forge, LineComment, Pull, Review } from './forge.ts';
import {
  commentOf,
  pullOf,
  RestForge,
  resultOfStatus,
  reviewsOf,
  type RawComment,
  type RawPull,
  type RawReview,
  type RawStatus,
} from './rest-forge.ts';

interface RawLineComment {
  path: string;
  body: string;
  line?: number | null;
  original_line?: number | null;
}

interface RawCheckRun {
  name: string;
  status: string;
  conclusion: string | null;
  html_url: string | null;
  output: { title: string | null; summary: string | null; text: string | null };
}

type Status = RawStatus & { state: string };

/** A run that was cancelled, or that waits for a person's action, says nothing of the change. */
function resultOfRun({ name, status, conclusion, html_url, output }: RawCheckRun): CiResult {
  const hasFailed = conclusion === 'failure' || conclusion === 'timed_out';
  return {
    name,
    state: status !== 'completed' ? 'pending' : hasFailed ? 'failed' : 'passed',
    detail: [html_url, output.title, output.summary, output.text].filter(Boolean).join('\n'),
  };
}

export class GitHub extends RestForge implements Forge {
  checkAccess(): Promise<void> {
    return this.requirePermission('push', `The token's account cannot write to ${this.http.address.repo}.`);
  }

  async find(branch: string): Promise<Pull | undefined> {
    const [owner] = this.http.address.repo.split('/');
    const [newest] = (await this.http.get<RawPull[]>('/pulls', { head: `${owner}:${branch}`, state: 'all' }))
      .data;
    return newest && pullOf(newest);
  }

  async comments(number: number): Promise<Comment[]> {
    return (await this.http.list<RawComment>(`/issues/${number}/comments`)).map(commentOf);
  }

  async reviews(number: number): Promise<Review[]> {
    return reviewsOf(await this.http.list<RawReview>(`/pulls/${number}/reviews`));
  }

  async lineComments(number: number, reviewId: string): Promise<LineComment[]> {
    const comments = await this.http.list<RawLineComment>(`/pulls/${number}/reviews/${reviewId}/comments`);
    return comments.map(({ path, body, line, original_line }) => ({
      path,
      line: line ?? original_line ?? undefined,
      text: body,
    }));
  }

  async ciResults(commit: string): Promise<CiResult[]> {
    const path = `/commits/${commit}`;
    const statuses = await this.http.list(
      `${path}/status`,
      {},
      (page: { statuses: Status[] }) => page.statuses,
    );
    const runs = await this.http.list<RawCheckRun>(`${path}/check-runs`, { filter: 'latest' });
    return [...statuses.map((status) => resultOfStatus(status, status.state)), ...runs.map(resultOfRun)];
  }
}
