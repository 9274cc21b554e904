import {
  ForgeError,
  ifFound,
  type CiResult,
  type Comment,
  type Forge,
  type LineComment,
  type Pull,
  type Review,
} from './forge.ts';
import { PAGE_SIZE } from './http.ts';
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

const MAX_PAGES = 100;

/** A position is a line of the new file, or else of the old. Zero is none. */
interface RawLineComment {
  path: string;
  body: string;
  position: number;
  original_position: number;
}

/** Gitea, and Forgejo. */
export class Gitea extends RestForge implements Forge {
  checkAccess(): Promise<void> {
    return this.requirePermission('admin', this.#needsAdmin);
  }

  async find(branch: string, base: string): Promise<Pull | undefined> {
    const answer = await ifFound(this.http.get<RawPull>(`/pulls/{base}/${branch}`, { base }));
    return answer && pullOf(answer.data);
  }

  async comments(number: number): Promise<Comment[]> {
    return (await this.http.get<RawComment[]>(`/issues/${number}/comments`)).data.map(commentOf);
  }

  async reviews(number: number): Promise<Review[]> {
    return reviewsOf(await this.#list(`/pulls/${number}/reviews`, (page: RawReview[]) => page));
  }

  async lineComments(number: number, reviewId: string): Promise<LineComment[]> {
    const { data } = await this.http.get<RawLineComment[]>(`/pulls/${number}/reviews/${reviewId}/comments`);
    return data.map(({ path, body, position, original_position }) => ({
      path,
      line: position || original_position || undefined,
      text: body,
    }));
  }

  async ciResults(commit: string): Promise<CiResult[]> {
    type Page = { statuses: (RawStatus & { status: string })[] | null };
    const statuses = await this.#list(`/commits/${commit}/status`, (page: Page) => page.statuses ?? []);
    return statuses.map((status) => resultOfStatus(status, status.status));
  }

  override canWrite(user: string): Promise<boolean> {
    return super.canWrite(user).catch((error: unknown) => {
      throw error instanceof ForgeError && error.status === 403 ? new ForgeError(this.#needsAdmin) : error;
    });
  }

  get #needsAdmin(): string {
    return `The token's account must be an administrator of ${this.http.address.repo}, or the forge will not say who has write access.`;
  }

  /** Gitea gives these lists no `Link` header, and its own setting bounds the size of a page. */
  async #list<T, Page>(path: string, itemsOf: (page: Page) => T[]): Promise<T[]> {
    const all: T[] = [];
    for (let page = 1; page <= MAX_PAGES; page++) {
      const { data, headers } = await this.http.get<Page>(path, { page, limit: PAGE_SIZE });
      const items = itemsOf(data);
      all.push(...items);
      if (items.length === 0 || all.length >= Number(headers['x-total-count'] ?? Infinity)) break;
    }
    return all;
  }
}
