import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { statusOf } from '../fleet/agents.ts';
import { hasGitea, PASSWORD, startGitea, type GiteaServer } from '../support/gitea.ts';
import { until } from '../support/wait.ts';
import { team } from './team.ts';

let gitea: GiteaServer;

/** Passes requests on to Gitea, but never the answer that a pull request has been made. */
async function losingAnswers() {
  const server = createServer((incoming, outgoing) => {
    const { method, headers, url } = incoming;
    const onward = request(gitea.url + url, { method, headers }, (answer) => {
      if (method !== 'POST') answer.pipe(outgoing.writeHead(answer.statusCode!, answer.headers));
    });
    incoming.pipe(onward);
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function onGitea(name: string, fields?: object) {
  const repo = `/repos/bot/${name}`;
  const api = (user: string, route: string, body?: object) =>
    gitea.api(user, route.replace(' ', ` ${repo}`), body);
  await gitea.api('bot', 'POST /user/repos', { name, default_branch: 'main' });
  await api('bot', 'PUT /collaborators/maintainer', { permission: 'write' });
  const it = team(() => `${gitea.url}/bot/${name}.git`, await gitea.tokenOf('bot'), fields);
  it.project.write('../.git-credentials', gitea.url.replace('//', `//bot:${PASSWORD}@`));
  it.user('git config --global credential.helper store; git push -q origin main');
  it.setMap({ kind: 'gitea' });
  await until(async () => !(await api('bot', 'GET ')).empty, 'Gitea to see the push');
  const pull = (number: number) =>
    until(() => api('bot', `GET /pulls/${number}`), `pull request ${number}`, 60_000);
  return {
    ...it,
    api,
    pull,
    /** Waits until Gitea shows the branch's newest commit as the pull request's head. */
    headOf: (number: number) =>
      until(async () => {
        const { head } = await pull(number);
        return (
          it.user(`git ls-remote origin refs/pull/${number}/head`).startsWith(head.sha) &&
          (head.sha as string)
        );
      }),
    count: async () => (await api('bot', 'GET ')).open_pr_counter as number,
    // Gitea refuses while it is still testing the merge.
    merge: (number: number, style = 'squash') =>
      until(() =>
        api('maintainer', `POST /pulls/${number}/merge`, { Do: style, delete_branch_after_merge: true }).then(
          () => true,
        ),
      ),
    ask: (number: number, body: string) => api('maintainer', `POST /issues/${number}/comments`, { body }),
  };
}

describe.skipIf(!hasGitea)('pull requests on Gitea', { timeout: 240_000 }, () => {
  beforeAll(async () => {
    gitea = await startGitea();
    for (const name of ['bot', 'maintainer', 'stranger']) await gitea.addUser(name);
  }, 300_000);
  afterAll(() => gitea?.stop());

  test('three dependent beads: a crash, a requested change, a failed status, a squash merge and a closed one', async () => {
    const it = await onGitea('story');
    const { project, api, pull, headOf, drain, seen, user } = it;
    const titles = ['one', 'two', 'three'];
    const ids = titles.map((title) => `beads-${title}`);
    await project.seed(
      titles.map((title, n) => ({ id: ids[n], title, labels: ['dev'], dependsOn: ids.slice(0, n) })),
    );
    user('echo private > unpushed.txt; git add unpushed.txt; git commit -qm "Not pushed"');
    expect((await project.run(['doctor'])).stdout).toContain(
      'ok   forge dev: pull requests go to main of bot/story',
    );

    // Rouse is killed when the pull request exists, and before it has heard so.
    it.setMap({ kind: 'gitea', url: await losingAnswers() });
    const first = project.start(['up']);
    const opened = await pull(1);
    await first.stop('SIGKILL');
    it.setMap({ kind: 'gitea' });
    expect(await drain()).toMatchObject({
      ok: true,
      pullRequests: [{ beadId: 'beads-one', state: 'open', url: opened.html_url }],
    });
    expect(opened).toMatchObject({ title: 'one', body: expect.stringContaining('Cost so far: 1 run') });
    expect([await it.count(), await api('bot', 'GET /issues/1/comments')]).toEqual([1, []]);
    expect(it.remote(`diff --name-only remote/main remote/${opened.head.ref}`)).toBe('one.txt');
    expect(await it.why('one')).toContain(`waits for its pull request to be merged (${opened.html_url})`);
    expect(await project.ok(['status'])).toContain(opened.html_url);

    // Neither a stranger nor a status that fails on the base too reaches the agent.
    const fail = (commit: string, context: string) =>
      api('maintainer', `POST /statuses/${commit}`, {
        context,
        state: 'failure',
        description: `${context} says no`,
      });
    for (const body of ['Hm', 'Well'])
      await api('stranger', 'POST /pulls/1/reviews', { event: 'COMMENT', body });
    await api('stranger', 'POST /pulls/1/reviews', { event: 'REQUEST_CHANGES', body: 'Paint it green' });
    for (const commit of [opened.head.sha, opened.base.sha]) await fail(commit, 'audit');
    expect(await drain()).toMatchObject({
      runs: {},
      pullRequests: [{ remarks: [expect.stringContaining('stranger'), `'audit' fails on the base too`] }],
    });
    expect(await it.runs('one')).toHaveLength(1);

    // A maintainer commits, and asks for more.
    const theirs = it.push(opened.head.ref, 'echo theirs >> one.txt');
    await headOf(1);
    const comments = [{ path: 'one.txt', new_position: 1, body: 'Too terse' }];
    await api('maintainer', 'POST /pulls/1/reviews', {
      event: 'REQUEST_CHANGES',
      body: 'Say more',
      comments,
    });
    const second = project.start(['up']);
    const revisions = (count: number) =>
      until(async () => (await api('bot', 'GET /issues/1/comments')).length === count, 'a revision', 60_000);
    await revisions(1);
    expect(seen('one-1.prompt')).toMatch(/maintainer tells you: [^]*Say more\n\none.txt:1: Too terse/);
    expect(seen('one-1.prompt')).not.toContain('Paint it green');
    expect(it.remote(`rev-parse remote/${opened.head.ref}^`)).toBe(theirs);

    await fail(await headOf(1), 'unit');
    await revisions(2);
    await second.stop('SIGKILL');
    expect(seen('one-2.prompt')).toContain('unit says no');

    // The merge comes while no fleet runs. The next bead starts from it, though the user's own branch has not moved.
    await headOf(1);
    await it.merge(1);
    expect(await drain()).toMatchObject({
      ok: true,
      counts: { done: 1 },
      pullRequests: [{ beadId: 'beads-two' }],
    });
    expect(await it.runs('one')).toMatchObject(
      ['returned', 'returned', 'done'].map((outcome) => ({ outcome, attempt: 1 })),
    );
    expect(seen('two-0.files')).toContain('work 0\ntheirs\nwork 1\nwork 2');

    await it.merge(2, 'merge');
    await drain();
    await api('maintainer', 'PATCH /pulls/3', { state: 'closed' });
    expect(await drain()).toMatchObject({
      counts: { done: 2 },
      parked: [{ beadId: 'beads-three', reason: expect.stringContaining('/pulls/3 without a merge') }],
      pullRequests: [],
    });
    expect([
      await it.count(),
      it.leaks(),
      (first.stderr + second.stderr).includes(project.env.ROUSE_FORGE_TOKEN!),
    ]).toEqual([0, '', false]);
    await project.ok(['verify']);

    await project.ok(['retry', 'beads-three']);
    expect(await drain()).toMatchObject({
      ok: true,
      pullRequests: [{ url: expect.stringMatching(/pulls\/4$/) }],
    });
  });

  test('with a URL as `repo`: a conflict with the base, commits that people push during a run, and a merge that comes too early', async () => {
    const it = await onGitea('races', { repo: `${gitea.url}/bot/races.git` });
    const { project, pull, drain, seen } = it;
    await it.add('one');
    it.inRun('one-0', 'echo agent > shared.txt');
    await drain();
    const branch = (await pull(1)).head.ref;
    const show = (path: string) => it.remote(`show remote/${branch}:${path}`);

    // Work that is only saved is on no branch, where CI would run it.
    expect(it.remote('for-each-ref refs/remotes')).not.toContain('rouse/beads');

    it.push('main', 'echo base > shared.txt');
    it.inRun('one-1', 'echo both > shared.txt');
    await until(async () => (await drain()).runs.returned, 'Gitea to see the conflict', 60_000);
    expect(seen('one-1.files')).toContain('<<<<<<<');
    expect([show('shared.txt'), it.remote(`rev-list remote/main ^remote/${branch}`)]).toEqual(['both', '']);

    /** Asks for a change, and does something while the run that follows is under way. */
    const during = async (run: string, act: () => unknown) => {
      const { wait, open } = it.gate(`${run}-goes-on`);
      it.inRun(run, `touch "$HOME/${run}-began"; ${wait}`);
      await it.ask(1, '/rouse Once more');
      const draining = drain();
      await it.exists(`${run}-began`);
      await act();
      open();
      return draining;
    };
    await during('one-2', () => it.push(branch, 'echo theirs > theirs.txt'));
    expect([show('theirs.txt'), show('one.txt')]).toEqual(['theirs', 'work 0\nwork 1\nwork 2']);

    it.inRun('one-4', 'echo resolved > one.txt');
    await during('one-3', () => it.push(branch, 'echo clash >> one.txt'));
    expect(seen('one-4.files')).toMatch(/<<<<<<<[^]*work 3[^]*clash/);
    expect([show('theirs.txt'), show('one.txt')]).toEqual(['theirs', 'resolved\nwork 4']);

    await it.headOf(1);
    expect(await during('one-5', () => it.merge(1, 'merge'))).toMatchObject({ counts: { done: 0 } });
    expect(it.remote(`show remote/${(await pull(2)).head.ref}:one.txt`)).toContain('work 5');

    await project.ok(['cancel', 'beads-one']);
    expect(await drain()).toMatchObject({ pullRequests: [] });
    expect([(await pull(2)).state, await statusOf(project, 'beads-one')]).toEqual(['closed', 'blocked']);
  });
});
