// Stands in for the parts of GitHub's REST API that Rouse uses, as GitHub's OpenAPI description and its pages on
// paging, rate limits and conditional requests give them. It has an Enterprise Server's paths, and listens on loopback.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import Fastify, { type FastifyReply, type FastifyRequest } from 'fastify';
import { onTestFinished } from 'vitest';

export const TOKEN = 'dummy-token-of-the-stand-in';
const REPO = '/api/v3/repos/acme/shop';

type Fields = Record<string, unknown>;
type Request = FastifyRequest<{
  Params: Record<string, string>;
  Querystring: Record<string, string>;
  Body: Fields;
}>;

export interface StoredPull {
  number: number;
  head: string;
  base: string;
  title: string;
  body: string;
  state: string;
  reviews: (Fields & { id: number; lines?: Fields[] })[];
  comments: Fields[];
}

export interface Fault {
  /** Matches the method and the path. */
  on: RegExp;
  status: number;
  message: string;
  headers?: Record<string, string | number>;
  /** The request takes effect, and only its answer is lost. */
  afterwards?: boolean;
}

/** With `gitDir`, a bare repository, heads are its branches' commits. */
export async function startGitHub(gitDir?: string) {
  const pulls: StoredPull[] = [];
  const [statuses, checkRuns] = [new Map<string, Fields[]>(), new Map<string, Fields[]>()];
  const permissions: Record<string, string> = { maintainer: 'write', triager: 'read' };
  const requests: { line: string; status: number }[] = [];
  /** Each is used once. */
  const faults: Fault[] = [];
  const app = Fastify({ forceCloseConnections: true });
  const lineOf = ({ method, url }: FastifyRequest) => `${method} ${url.replace(REPO, '')}`;

  const headOf = ({ number, head }: StoredPull) => {
    if (!gitDir) return 'a'.repeat(40);
    const git = (...args: string[]) =>
      execFileSync('git', ['-C', gitDir, ...args], { encoding: 'utf8' }).trim();
    git('update-ref', `refs/pull/${number}/head`, head);
    return git('rev-parse', head);
  };
  const shown = (pull: StoredPull) => ({
    number: pull.number,
    html_url: `${url}/acme/shop/pull/${pull.number}`,
    state: pull.state,
    title: pull.title,
    body: pull.body,
    merged_at: null,
    // An open pull request has one too: that of its test merge.
    merge_commit_sha: 'f'.repeat(40),
    head: { ref: pull.head, sha: headOf(pull) },
    base: { ref: pull.base },
  });
  const pullOf = ({ params }: Request) => {
    const pull = pulls[Number(params.number) - 1];
    if (!pull) throw Object.assign(new Error('Not Found'), { statusCode: 404 });
    return pull;
  };
  const page = <T>(request: Request, reply: FastifyReply, items: T[]) => {
    const [size, number] = [
      Math.min(100, Number(request.query.per_page ?? 30)),
      Number(request.query.page ?? 1),
    ];
    const next = new URL(request.url, url);
    next.searchParams.set('page', String(number + 1));
    if (number * size < items.length) reply.header('link', `<${next}>; rel="next"`);
    return items.slice((number - 1) * size, number * size);
  };
  const faultFor = (request: FastifyRequest, afterwards: boolean) => {
    const index = faults.findIndex(
      (each) => each.on.test(lineOf(request)) && Boolean(each.afterwards) === afterwards,
    );
    return index < 0 ? undefined : faults.splice(index, 1)[0];
  };

  app.addHook('onRequest', async (request, reply) => {
    if (request.headers.authorization !== `token ${TOKEN}`)
      return reply.code(401).send({ message: 'Bad credentials' });
    const fault = faultFor(request, false);
    if (fault)
      return reply
        .code(fault.status)
        .headers(fault.headers ?? {})
        .send({ message: fault.message });
  });
  app.addHook('onSend', async (request, reply, payload) => {
    const fault = faultFor(request, true);
    if (fault) reply.code(fault.status);
    else if (request.method === 'GET' && reply.statusCode === 200) {
      const etag = `W/"${createHash('sha256').update(String(payload)).digest('hex')}"`;
      reply.header('etag', etag);
      if (request.headers['if-none-match'] === etag) reply.code(304).removeHeader('link');
    }
    requests.push({ line: lineOf(request), status: reply.statusCode });
    return fault ? JSON.stringify({ message: fault.message }) : reply.statusCode === 304 ? null : payload;
  });

  const routes: Record<string, (request: Request, reply: FastifyReply) => unknown> = {
    'GET ': () => ({ permissions: { admin: false, push: true, pull: true } }),
    'GET /pulls': (request, reply) => {
      const { head, state = 'open' } = request.query;
      const found = pulls.filter(
        (pull) => `acme:${pull.head}` === head && ['all', pull.state].includes(state),
      );
      return page(request, reply, found.reverse().map(shown));
    },
    'POST /pulls': ({ body }, reply) => {
      if (pulls.some(({ head, state }) => head === body.head && state === 'open'))
        return reply
          .code(422)
          .send({ message: 'Validation Failed', errors: [{ message: 'A pull request already exists' }] });
      pulls.push({
        ...(body as unknown as StoredPull),
        number: pulls.length + 1,
        state: 'open',
        reviews: [],
        comments: [],
      });
      return reply.code(201).send(shown(pulls.at(-1)!));
    },
    'GET /pulls/:number': (request) => ({ ...shown(pullOf(request)), mergeable: null }),
    'PATCH /pulls/:number': (request) => shown(Object.assign(pullOf(request), request.body)),
    'GET /pulls/:number/reviews': (request, reply) => page(request, reply, pullOf(request).reviews),
    'GET /pulls/:number/reviews/:id/comments': (request, reply) =>
      page(
        request,
        reply,
        pullOf(request).reviews.find(({ id }) => String(id) === request.params.id)?.lines ?? [],
      ),
    'GET /issues/:number/comments': (request, reply) => page(request, reply, pullOf(request).comments),
    'POST /issues/:number/comments': (request, reply) => {
      const { comments } = pullOf(request);
      comments.push({ id: comments.length + 1, user: { login: 'rouse-bot' }, body: request.body.body });
      return reply.code(201).send(comments.at(-1));
    },
    'GET /commits/:sha/status': (request, reply) => {
      const { sha = '' } = request.params;
      const all = statuses.get(sha) ?? [];
      return {
        state: 'pending',
        statuses: page(request, reply, all),
        sha,
        total_count: all.length,
        url: url + request.url,
      };
    },
    'GET /commits/:sha/check-runs': (request, reply) => {
      const all = checkRuns.get(request.params.sha ?? '') ?? [];
      return { total_count: all.length, check_runs: page(request, reply, all) };
    },
    'GET /collaborators/:user/permission': ({ params: { user = '' } }, reply) =>
      permissions[user] ? { permission: permissions[user] } : reply.code(404).send({ message: 'Not Found' }),
  };
  for (const [route, handler] of Object.entries(routes)) {
    const [method = '', path] = route.split(' ');
    app.route({
      method,
      url: REPO + path,
      handler: async (request, reply) => handler(request as Request, reply),
    });
  }
  const url = await app.listen({ host: '127.0.0.1', port: 0 });
  onTestFinished(() => app.close());
  return { url, pulls, statuses, checkRuns, requests, faults };
}

export const checkRun = (name: string, conclusion: string | null, summary: string | null = null) => ({
  name,
  status: conclusion ? 'completed' : 'in_progress',
  conclusion,
  html_url: null,
  output: { title: null, summary, text: null },
});
