// Requests about one repository, through Octokit: throttled, retried, and conditional where the forge gives an ETag.
import { Octokit } from '@octokit/core';
import { paginateRest } from '@octokit/plugin-paginate-rest';
import { retry } from '@octokit/plugin-retry';
import { throttling } from '@octokit/plugin-throttling';
import { RequestError } from '@octokit/request-error';
import { fetch, type RequestInit } from 'undici';
import { messageOf } from '../../../shared/support/errors.ts';
import { proxyDispatcher } from '../../../shared/support/proxy.ts';
import { oneLine } from '../../../shared/support/text.ts';
import { SECOND } from '../../../shared/support/time.ts';
import type { ForgeAddress } from './address.ts';
import { ForgeError } from './forge.ts';

const TIMEOUT_MS = 30 * SECOND;
/** A longer wait for a rate limit would hold a check slot, so the ledger service schedules it instead. */
const LONGEST_WAIT_SECONDS = 3;
const USUAL_WAIT_SECONDS = 60;
const CACHED_ANSWERS = 2000;
export const PAGE_SIZE = 100;

export interface Answer<T> {
  data: T;
  headers: Record<string, string | number | undefined>;
}
type Params = Record<string, unknown>;

const Client = Octokit.plugin(paginateRest, retry, throttling);

function proxiedFetch(): (url: string, init: RequestInit) => Promise<unknown> {
  const dispatcher = proxyDispatcher();
  return (url, init) => fetch(url, { ...init, dispatcher, signal: AbortSignal.timeout(TIMEOUT_MS) });
}

/** A page that is full and has no next may gain one while its own content, and so its ETag, stays the same. */
function isCacheable({ data, headers }: Answer<unknown>): boolean {
  const lists = [data, ...Object.values(Object(data) as Params)];
  const isFull = lists.some((list) => Array.isArray(list) && list.length >= PAGE_SIZE);
  return headers.etag !== undefined && (!isFull || String(headers.link).includes('rel="next"'));
}

/** GitHub does not count a request that it answers with "not modified" towards the rate limit. */
function sendConditionally(octokit: Octokit): void {
  const cache = new Map<string, Awaited<ReturnType<Octokit['request']>>>();
  octokit.hook.wrap('request', async (request, options) => {
    if (options.method !== 'GET') return request(options);
    const { url } = octokit.request.endpoint.parse(options);
    const known = cache.get(url);
    if (known) options.headers = { ...options.headers, 'if-none-match': known.headers.etag };
    const answer = await Promise.resolve(request(options)).catch((error: unknown) => {
      if (known && error instanceof RequestError && error.status === 304) return known;
      throw error;
    });
    cache.delete(url);
    if (isCacheable(answer)) cache.set(url, answer);
    if (cache.size > CACHED_ANSWERS) cache.delete(cache.keys().next().value as string);
    // Paging changes the answer that it is given.
    return structuredClone(answer);
  });
}

export class ForgeHttp {
  readonly #octokit: InstanceType<typeof Client>;
  readonly #token: string;
  /** What the rate limit asked of the request that is failing. */
  #waitSeconds: number | undefined;

  constructor(
    readonly address: ForgeAddress,
    token: string,
  ) {
    this.#token = token;
    const onLimit = (seconds: number, _options: unknown, _octokit: unknown, retries: number): boolean => {
      this.#waitSeconds = seconds;
      return retries === 0 && seconds <= LONGEST_WAIT_SECONDS;
    };
    this.#octokit = new Client({
      baseUrl: address.api,
      auth: token,
      userAgent: 'rouse',
      throttle: { enabled: address.kind === 'github', onRateLimit: onLimit, onSecondaryRateLimit: onLimit },
      retry: { retries: 1, doNotRetry: Array.from({ length: 100 }, (_, index) => 400 + index) },
      request: { fetch: proxiedFetch() },
    });
    sendConditionally(this.#octokit);
  }

  /** `path` follows the repository's own, and may name `params` in braces. */
  get<T>(path: string, params: Params = {}): Promise<Answer<T>> {
    return this.#send('GET', path, (route) => this.#octokit.request(route, params));
  }

  /** Follows the `Link` headers to the last page. `itemsOf` is for a list that comes inside an object. */
  list<T, Page = T[]>(
    path: string,
    params: Params = {},
    itemsOf = (page: Page) => page as T[],
  ): Promise<T[]> {
    return this.#send('GET', path, async (route) => {
      const all: T[] = [];
      for await (const { data } of this.#octokit.paginate.iterator(route, { ...params, per_page: PAGE_SIZE }))
        all.push(...itemsOf(data as Page));
      return all;
    });
  }

  /** It is not repeated after a fault, which may have come after the write. The next job looks first. */
  write<T>(method: 'POST' | 'PATCH', path: string, params: Params): Promise<Answer<T>> {
    return this.#send(method, path, (route) =>
      this.#octokit.request(route, { ...params, request: { retries: 0 } }),
    );
  }

  async #send<T>(method: string, path: string, send: (route: string) => Promise<T>): Promise<T> {
    const { api, repo } = this.address;
    this.#waitSeconds = undefined;
    try {
      return await send(`${method} /repos/${repo}${path}`);
    } catch (error) {
      const response = error instanceof RequestError ? error.response : undefined;
      const said = oneLine(messageOf(error).replaceAll(this.#token, '[masked]'), 300);
      if (!response) throw new ForgeError(`Cannot reach ${api}: ${said}`);
      const { status, headers, url } = response;
      const asked = status === 429 ? Number(headers['retry-after']) || USUAL_WAIT_SECONDS : undefined;
      const wait = status === 403 || status === 429 ? (this.#waitSeconds ?? asked) : undefined;
      throw wait === undefined
        ? new ForgeError(`${method} ${url.replace(/\?.*/, '')} was answered with ${status}: ${said}`, status)
        : new ForgeError(`The rate limit of ${api} allows no request for ${wait} s.`, status, wait);
    }
  }
}
