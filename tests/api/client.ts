// Free of vitest, so that the benchmark can use it too.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Project, Started } from '../support/folder.ts';
import { until } from '../support/wait.ts';

export interface Answer {
  status: number;
  headers: Headers;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  body: any;
}

/** A client of the API that runs on the project's state directory. */
export async function clientOf(project: Project) {
  const { url }: { url: string } = await project.json(['open', '--state-dir', project.stateDir]);
  const token = readFileSync(join(project.stateDir, 'token'), 'utf8').trim();
  const headers = { authorization: `Bearer ${token}` };

  async function send(path: string, init: RequestInit = {}): Promise<Answer> {
    const response = await fetch(url + path, { ...init, headers: { ...headers, ...init.headers } });
    const isJson = response.headers.get('content-type')?.includes('json');
    const body: unknown = await (isJson ? response.json() : response.text());
    return { status: response.status, headers: response.headers, body };
  }

  const post = (path: string, body: unknown = {}, more: object = {}) =>
    send(path, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...more },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });

  function bodyOf({ status, body }: Answer) {
    if (status >= 300) throw new Error(`The API answered ${status}: ${JSON.stringify(body)}`);
    return body;
  }
  const get = async (path: string) => bodyOf(await send(path));

  return {
    url,
    token,
    headers,
    send,
    post,
    /** The body of a request that must succeed. */
    get,
    add: async (bead: object): Promise<string> => bodyOf(await post('/api/beads', bead)).id,
    ready: () => until(() => get('/readyz'), 'the API to be ready', 60_000),
    untilWhy: (id: string, code: string) =>
      until(async () => (await get(`/api/beads/${id}/why`)).code === code, `${id} to be ${code}`, 60_000),
  };
}

export type Client = Awaited<ReturnType<typeof clientOf>>;

/** Runs `rouse up` until it is ready. */
export async function startUp(project: Project): Promise<Client & { up: Started; link: string }> {
  const up = project.start(['up', '--yes']);
  await until(() => up.stdout.includes('\n') || up.child.exitCode !== null, 'the login link', 60_000);
  const link = /http\S+/.exec(up.stdout)?.[0];
  if (!link) throw new Error(`rouse up ended: ${up.stderr}`);
  const client = await clientOf(project);
  await client.ready();
  return { ...client, up, link };
}
