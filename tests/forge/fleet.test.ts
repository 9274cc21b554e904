// A whole fleet against the stand-in for GitHub, with a bare repository as the remote.
import { expect, test } from 'vitest';
import { onBothLedgers, type LedgerKind } from '../support/project.ts';
import { startLfsServer } from '../workspace/lfs-server.ts';
import { checkRun, startGitHub, TOKEN } from './github-stand-in.ts';
import { team } from './team.ts';

async function onGitHub(fields?: object, kind?: LedgerKind) {
  const it = team((home) => `${home}/remote.git`, TOKEN, fields, kind);
  it.user('git init -q --bare -b main "$HOME/remote.git"; git branch -M main; git push -q origin main');
  const github = await startGitHub(`${it.project.base}/remote.git`);
  it.setMap({ kind: 'github', url: github.url, repo: 'acme/shop', pollSeconds: 600 });
  return { ...it, github };
}

test('a lost answer opens no second pull request, a check run goes back once, and a rate limit outlasts a restart', async () => {
  const { github, add, drain, remote, seen, inRun, why, runs, leaks } = await onGitHub();
  const { pulls, faults, requests } = github;
  faults.push({ on: /^POST \/pulls/, status: 502, message: 'Bad Gateway', afterwards: true });
  await add('one');
  expect(await drain()).toMatchObject({ ok: true, pullRequests: [{ state: 'open' }] });
  expect(requests.filter(({ line }) => line.startsWith('POST'))).toHaveLength(1);

  github.checkRuns.set(remote(`rev-parse remote/${pulls[0]!.head}`), [
    checkRun('unit', 'failure', '3 tests failed'),
  ]);
  inRun('one-1', 'bd close "$id" --reason "The runner is at fault"; exit');
  expect(await drain()).toMatchObject({
    pullRequests: [{ remarks: [expect.stringContaining('still fails')] }],
  });
  expect(seen('one-1.prompt')).toContain('3 tests failed');
  expect(pulls).toMatchObject([
    { comments: [{ body: expect.stringMatching(/changed nothing[^]*runner is at fault[^]*2 runs/) }] },
  ]);

  const headers = { 'x-ratelimit-remaining': 0, 'x-ratelimit-reset': Math.ceil(Date.now() / 1000) + 900 };
  faults.push({ on: /./, status: 403, message: 'API rate limit exceeded', headers });
  requests.length = 0;
  expect([await drain(), await drain()]).toMatchObject([{ ok: false }, { ok: false }]);
  expect(await why('one')).toContain('rate limit');
  expect([requests.length, (await runs('one')).length, leaks()]).toEqual([1, 2, '']);
});

test('without a token the work waits and says why, and `dispatch` opens a pull request too', async () => {
  const { github, project, add, drain, runs } = await onGitHub();
  const env = { ROUSE_FORGE_TOKEN: undefined };
  await add('one');
  for (const command of ['doctor', 'drain'])
    expect(await project.run([command], { env })).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('ROUSE_FORGE_TOKEN is not set'),
    });
  expect(await drain()).toMatchObject({ ok: true });
  expect(await runs('one')).toHaveLength(1);

  await add('two');
  await project.ok(['dispatch'], { input: 'WAKE dev beads-two\n' });
  expect(github.pulls.map(({ title }) => title)).toEqual(['one', 'two']);
});

test('nothing is pushed of a protected change before a person approves, and an empty change just closes', async () => {
  const { github, project, add, drain, inRun, user } = await onGitHub();
  await add('one', 'empty');
  inRun('one-0', 'echo true > check.sh');
  inRun('empty-0', 'bd close "$id" --reason "Nothing to do"; exit');
  expect(await drain()).toMatchObject({ counts: { done: 1 }, pullRequests: [] });
  expect([
    user('git -C "$HOME/remote.git" branch --format "%(refname)"'),
    github.requests.filter(({ line }) => line.startsWith('POST')),
  ]).toEqual(['refs/heads/main', []]);
  await project.ok(['approve', 'beads-one']);
  expect(await drain()).toMatchObject({ pullRequests: [{ beadId: 'beads-one', state: 'open' }] });
});

test(`the token is refused in the map's \`env\` and in a copied file, and masked if an agent finds it`, async () => {
  const listed = await onGitHub({ env: ['ROUSE_FORGE_TOKEN'] });
  expect((await listed.project.run(['drain'])).stderr).toContain(
    `dev.env: ROUSE_FORGE_TOKEN holds the forge's token`,
  );

  const { project, user, add, drain, inRun, github } = await onGitHub({ copy: ['.env'] });
  user(`echo .env >> .git/info/exclude; echo ROUSE_FORGE_TOKEN=${TOKEN} > .env`);
  await add('one');
  expect(await drain()).toMatchObject({ paused: [{ reason: expect.stringContaining('.env is copied') }] });
  user('echo PORT=1 > .env');
  await project.ok(['resume']);
  inRun('one-0', `echo found ${TOKEN}; echo > one.txt; bd close "$id" --reason "Found ${TOKEN}"; exit`);
  await drain();
  expect(await project.ok(['logs', 'beads-one'])).toContain('found [masked ROUSE_FORGE_TOKEN]');
  expect(github.pulls[0]!.body).toContain('Found [masked ROUSE_FORGE_TOKEN]');
});

onBothLedgers('a comment', (kind) => {
  test('steers the agent, and closing the bead closes its pull request', async () => {
    const { github, project, add, drain, seen } = await onGitHub({}, kind);
    await add('one');
    await drain();
    github.pulls[0]!.comments.push({ id: 99, user: { login: 'maintainer' }, body: '/rouse --help me' });
    await drain();
    expect(seen('one-1.prompt')).toMatch(/maintainer tells you: .*\n\n--help me/);
    await project.ok(['done', 'beads-one'], { env: { BD_ACTOR: 'dev-agent' } });
    expect(await drain()).toMatchObject({ pullRequests: [] });
    expect(github.pulls).toMatchObject([{ state: 'closed' }]);
  });
});

test('LFS content goes with the pull request, on a remote of another name', async () => {
  const { github, add, drain, inRun, user } = await onGitHub({ base: 'upstream/main' });
  const lfs = await startLfsServer([]);
  user(`git remote rename origin upstream; git config remote.upstream.lfsurl ${lfs.url}
    git lfs install; git lfs track '*.bin'; git add .gitattributes; git commit -qm LFS; git push -q --no-verify upstream main`);
  inRun('one-0', 'echo large > data.bin');
  await add('one');
  expect(await drain()).toMatchObject({ ok: true });
  expect([github.pulls.length, lfs.contents()]).toEqual([1, ['large\n']]);
});
