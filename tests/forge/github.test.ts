import { createServer, get } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { forgeAddress } from '../../services/worker/forge/address.ts';
import { createForge } from '../../services/worker/forge/connect.ts';
import { readFailures, readRequests } from '../../services/worker/forge/feedback.ts';
import { checkRun, startGitHub, TOKEN } from './github-stand-in.ts';

async function withPull(token = TOKEN) {
  const github = await startGitHub();
  const forge = await createForge(forgeAddress(`${github.url}/acme/shop.git`, { kind: 'github' }), token);
  const fields = { number: 1, head: 'topic', base: 'main', title: 'Topic', body: '', state: 'open' };
  github.pulls.push({ ...fields, reviews: [], comments: [] });
  return { ...github, forge, stored: github.pulls[0]! };
}

const review = (id: number, login: string, state: string, body = '') => ({
  id,
  user: { login },
  state,
  body,
});
const many = <T>(count: number, make: (n: number) => T) => Array.from({ length: count }, (_, n) => make(n));

test('reviews, their line comments, statuses and check runs are read to the last page', async () => {
  const { forge, stored, statuses, checkRuns } = await withPull();
  const lines = many(101, (n) => ({ path: 'a.ts', line: null, original_line: n + 1, body: `Remark ${n}` }));
  stored.reviews.push(...many(230, (n) => review(n, 'triager', 'COMMENTED')));
  stored.reviews.push({ ...review(900, 'maintainer', 'CHANGES_REQUESTED', 'Not yet'), lines });
  const pull = await forge.get(1);
  const { requests } = await readRequests(forge, pull, []);
  expect(requests).toMatchObject([
    { author: 'maintainer', text: expect.stringMatching(/Not yet[^]*a\.ts:101: Remark 100$/) },
  ]);

  statuses.set(
    pull.head,
    many(120, (n) => ({ context: `status ${n}`, state: n === 119 ? 'error' : 'success' })),
  );
  checkRuns.set(
    pull.head,
    many(205, (n) => checkRun(`run ${n}`, n === 204 ? 'timed_out' : 'success')),
  );
  // The second time is from the cache.
  for (const results of [await forge.ciResults(pull.head), await forge.ciResults(pull.head)]) {
    expect([
      results.length,
      ...results.filter(({ state }) => state === 'failed').map(({ name }) => name),
    ]).toEqual([325, 'status 119', 'run 204']);
  }
});

test('a second read is conditional, and still sees what starts a new page', async () => {
  const { forge, stored, requests } = await withPull();
  stored.reviews.push(...many(100, (n) => review(n, 'triager', 'COMMENTED')));
  const read = async () => {
    requests.length = 0;
    const { head } = await forge.get(1);
    await forge.comments(1);
    await forge.ciResults(head);
    return requests.map(({ status }) => status);
  };
  expect([await read(), await read()]).toEqual([many(4, () => 200), many(4, () => 304)]);
  expect(await forge.reviews(1)).toHaveLength(100);
  stored.reviews.push(review(100, 'maintainer', 'APPROVED'));
  expect(await forge.reviews(1)).toHaveLength(101);
});

test('only a standing request from someone with write access steers, and only once', async () => {
  const { forge, stored } = await withPull();
  stored.reviews.push(
    review(1, 'maintainer', 'CHANGES_REQUESTED', 'Taken back'),
    review(2, 'maintainer', 'APPROVED'),
    review(3, 'maintainer', 'DISMISSED', 'Dismissed'),
    review(4, 'maintainer', 'PENDING', '/rouse A draft'),
    review(5, 'maintainer', 'COMMENTED', 'Just a thought'),
    review(6, 'triager', 'CHANGES_REQUESTED', 'From a reader'),
    review(7, 'maintainer', 'COMMENTED', '/rouse Rename it'),
  );
  stored.comments.push(
    { id: 1, user: { login: 'passer-by' }, body: '/rouse From a stranger' },
    { id: 2, user: null, body: '/rouse From a deleted account' },
    { id: 3, user: { login: 'maintainer' }, body: '/rouse\r\nAdd a test' },
    { id: 4, user: { login: 'maintainer' }, body: 'I could say /rouse here' },
  );
  const pull = await forge.get(1);
  const { requests, remarks } = await readRequests(forge, pull, []);
  expect(requests.map(({ text }) => text.split('\n').at(-1))).toEqual(['Rename it', 'Add a test']);
  expect(remarks).toEqual([expect.stringContaining('triager, passer-by')]);
  expect(
    (
      await readRequests(
        forge,
        pull,
        requests.map(({ key }) => key),
      )
    ).requests,
  ).toEqual([]);
});

test(`a check run is the agent's only if it fails here, and neither fails nor still runs on the base`, async () => {
  const { forge, checkRuns } = await withPull();
  const pull = await forge.get(1);
  const others = ['cancelled', 'skipped', 'neutral', 'action_required', null].map((each) =>
    checkRun(`${each}`, each),
  );
  checkRuns.set(pull.head, [
    ...['unit', 'audit', 'slow'].map((name) => checkRun(name, 'failure', `${name} says no`)),
    ...others,
  ]);
  checkRuns.set('base', [checkRun('unit', 'success'), checkRun('audit', 'failure'), checkRun('slow', null)]);
  const read = (sent: string[]) => readFailures(forge, pull, sent, async () => ['base']);
  const { failures, remarks } = await read([]);
  expect(failures).toMatchObject([{ text: expect.stringContaining('unit says no') }]);
  expect(remarks).toEqual([
    `'audit' fails on the base too`,
    `'slow' fails, and is still running on the base`,
  ]);
  expect((await read([failures[0]!.key])).failures).toEqual([]);
});

test('a short rate limit is waited out, and a long one says how long', async () => {
  const { forge, faults, requests } = await withPull();
  const secondary = (seconds: number) => ({
    on: /./,
    status: 403,
    message: 'You have exceeded a secondary rate limit',
    headers: { 'retry-after': seconds },
  });
  faults.push(secondary(1));
  await forge.get(1);
  expect(requests.map(({ status }) => status)).toEqual([403, 200]);

  const reset = { 'x-ratelimit-remaining': 0, 'x-ratelimit-reset': Math.ceil(Date.now() / 1000) + 900 };
  faults.push(secondary(120), { on: /./, status: 429, message: 'API rate limit exceeded', headers: reset });
  await expect(forge.get(1)).rejects.toMatchObject({ waitSeconds: 120 });
  await expect(forge.get(1)).rejects.toMatchObject({ waitSeconds: expect.closeTo(900, -2) });
  expect(requests).toHaveLength(4);
});

test('a read is tried again after a server fault, a write is not, and an error never holds the token', async () => {
  const { forge, faults, requests } = await withPull();
  faults.push(
    { on: /^GET/, status: 502, message: 'Bad Gateway' },
    { on: /^POST/, status: 502, message: `Lost ${TOKEN}` },
  );
  expect(await forge.find('topic', 'main')).toMatchObject({
    number: 1,
    state: 'open',
    mergeCommit: undefined,
  });
  await expect(forge.comment(1, 'Hello')).rejects.toThrow(/comments was answered with 502: Lost \[masked\]$/);
  expect(requests.map(({ status }) => status)).toEqual([502, 200, 502]);

  faults.push({ on: /./, status: 403, message: 'Resource not accessible by personal access token' });
  await expect(forge.canWrite('maintainer')).rejects.toMatchObject({ status: 403, waitSeconds: undefined });
  await expect((await withPull('another')).forge.checkAccess()).rejects.toThrow('401: Bad credentials');
});

test('requests go through the proxy that the environment names', async () => {
  const { url } = await withPull();
  const asked: unknown[] = [];
  const proxy = createServer(({ url: wanted = '', headers }, response) => {
    const { host, pathname } = new URL(wanted);
    asked.push(host);
    get(new URL(pathname, url), { headers }, (answer) =>
      answer.pipe(response.writeHead(200, answer.headers)),
    );
  });
  await new Promise<void>((resolve) => proxy.listen(0, '127.0.0.1', resolve));
  vi.stubEnv('http_proxy', `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`).stubEnv(
    'no_proxy',
    '',
  );
  onTestFinished(() => void (vi.unstubAllEnvs(), proxy.close()));
  // This address is on loopback too, but is not one that Rouse exempts, and nothing listens there.
  const forge = await createForge(forgeAddress('http://127.0.0.2:81/acme/shop', { kind: 'github' }), TOKEN);
  expect([(await forge.get(1)).state, asked]).toEqual(['open', ['127.0.0.2:81']]);
});
