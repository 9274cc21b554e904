import { expect, test } from 'vitest';
import { MERGE, shop } from '../landing/shop.ts';
import { createProject, onBothLedgers, script } from '../support/project.ts';
import { CLAUDE, MODEL, standInForClaude } from './stand-in.ts';

test('after a rate limit halfway, the agent resumes its conversation, with its files and a prompt that says what was done', async () => {
  const project = createProject('embedded', { dev: { ...CLAUDE, maxAttempts: 1 } });
  const first = `tool 'echo one >> edits; echo edited'; fail 'API Error: 429 Slow down'`;
  const starts = standInForClaude(project, `begin; if [ $start = 1 ]; then ${first}; fi; close; finish`);
  const id = await project.ok(['add', 'Edit', '-l', 'dev']);
  for (const command of ['drain', 'resume', 'drain']) await project.run([command]);

  const [before, after] = starts();
  expect(before).toEqual({
    args: expect.not.stringContaining('--resume'),
    prompt: expect.not.stringContaining('done before'),
  });
  expect(after!.args).toContain(`--resume=session-of-${id}`);
  expect(after!.prompt).toMatch(
    /What was done before[^]*ended as paused[^]*429[^]*> Bash: echo one >> edits; echo edited\n {4}edited/,
  );
  expect(await project.evidence(id, 'files/edits')).toBe('one\n');
});

test('after a failed check, which logs shows, the agent resumes its conversation and is told why', async () => {
  const { project, add, drain, show, runs } = shop();
  project.setMap({ dev: { ...CLAUDE, repo: '..', merge: MERGE, verify: ['sh', 'check.sh'] } });
  const work = 'if [ $start = 1 ]; then echo BROKEN; else echo mended; fi > work.txt';
  const starts = standInForClaude(project, `begin; ${work}; close; finish`);
  const [id] = await add('mend');
  await drain();
  expect(starts()[1]).toEqual({
    args: expect.stringContaining(`--resume=session-of-${id}`),
    prompt: expect.stringMatching(/The last failure[^]*work.txt:BROKEN/),
  });
  expect(show('work.txt')).toBe('mended');
  expect(await project.ok(['logs', (await runs('mend'))[0].id])).toMatch(/\nCheck: work.txt:BROKEN$/);
});

test('a conversation that is not on this host starts afresh within the same run', async () => {
  const project = createProject('embedded', { dev: CLAUDE });
  const starts = standInForClaude(
    project,
    `case "$*" in *--resume*) fail 'No conversation found';; esac; begin; if [ $start = 1 ]; then tool true; else close; fi; finish`,
  );
  await project.ok(['add', 'Move', '-l', 'dev']);
  expect((await project.json(['drain'])).runs).toEqual({ failed: 1, done: 1 });
  expect(starts().map(({ args }) => args.includes('--resume'))).toEqual([false, true, false]);
});

test('a conversation that fails before any step is given up', async () => {
  const project = createProject('embedded', { dev: CLAUDE });
  const starts = standInForClaude(
    project,
    `begin; case $start in 1) tool true;; 2) fail 'Prompt is too long';; *) close;; esac; finish`,
  );
  await project.ok(['add', 'Grow', '-l', 'dev']);
  await project.ok(['drain']);
  expect(starts().map(({ args }) => args.includes('--resume'))).toEqual([false, true, false]);
});

test('the prompt of a reopened bead says how it was closed', async () => {
  const project = createProject('embedded', {
    dev: script('bd close "$ROUSE_BEAD_ID" --reason "Added the index"'),
  });
  const id = await project.ok(['add', 'Speed it up', '-l', 'dev']);
  await project.ok(['drain']);
  await project.ok(['bd', 'update', id, '--status', 'open', '--assignee', '']);
  await project.ok(['drain']);
  expect(await project.evidence(id, 'prompt.md')).toMatch(
    /close with: Added the index\nThe bead has been reopened since/,
  );
});

test('a prompt is bounded, says what it left out, and keeps what a person told the agent', async () => {
  const project = createProject('embedded', { dev: CLAUDE });
  standInForClaude(project, 'close; finish');
  const long = Array.from({ length: 25 }, (_, index) => `Comment ${index + 1} ${'x'.repeat(1_000_000)}`);
  const comments = ['TELL: Keep the old flag', ...long].map((text, index) => ({
    author: 'person',
    text,
    created_at: new Date(2026, 0, 1, 0, index).toISOString(),
  }));
  const bead = { id: 'big-1', title: 'Big', labels: ['dev'], description: 'y'.repeat(4_000_000), comments };
  await project.ok(['import', '-'], { input: JSON.stringify(bead) });
  await project.ok(['drain']);

  const prompt = await project.evidence(bead.id, 'prompt.md');
  expect(prompt.length).toBeLessThan(200_000);
  expect(prompt.replace(/x{20,}|y{20,}/g, '')).toMatch(
    /Cut here, from 4000000 characters[^]*Left out for length: 19 comments[^]*tells you: Keep the old flag[^]*Comment 25 …\n\[Cut here, from 1000011/,
  );
});

test('an ordinary setting in env, and anything in vars, is not masked, so work that names it lands', async () => {
  const agent = 'echo "$DEPLOY_STAGE $GREETING" | tee stage; echo "$DEPLOY_TOKEN"';
  const fields = {
    env: ['DEPLOY_STAGE', 'DEPLOY_TOKEN'],
    vars: { GREETING: 'good-morning' },
  };
  const { project, show } = shop(agent, fields);
  Object.assign(project.env, { DEPLOY_STAGE: 'production-east', DEPLOY_TOKEN: 'dummy-token' });
  const id = await project.ok(['add', 'Deploy', '-l', 'dev']);
  await project.ok(['drain']);
  expect(show('stage')).toBe('production-east good-morning');
  expect(await project.ok(['logs', id])).toBe('production-east good-morning\n[masked DEPLOY_TOKEN]');
});

test('doctor starts the program as a run would, and fails with what it says', async () => {
  const project = createProject('embedded', { dev: CLAUDE, qa: CLAUDE });
  const starts = standInForClaude(
    project,
    `[ -n "$HTTPS_PROXY" ] || fail 'Unable to connect to the API'
    billed='{"${MODEL}":{"inputTokens":7,"outputTokens":1,"costUSD":0.01}}'; finish`,
  );
  await project.ok(['add', 'Anything']);
  expect((await project.run(['doctor'])).stdout).toMatch(/FAIL agent dev: claude: Unable to connect/);
  expect((await project.run(['doctor', '--no-model'])).stdout).toMatch(/ok +agent dev: runs claude\n/);
  const proxied = await project.run(['doctor'], { env: { HTTPS_PROXY: 'http://127.0.0.1:9' } });
  expect(proxied.stdout).toMatch(/ok +agent dev: runs claude, and its model answers \(.*tokens/);
  expect(proxied.stdout).toMatch(/ok +agent qa: runs claude, and its model answers\n/);
  expect(starts()).toHaveLength(2);
});

onBothLedgers('what `bd init` and `bd setup` leave in a repository', (kind) => {
  test('works in a run, and orders no push', async () => {
    const quiet = 'bd codex-hook UserPromptSubmit; bd hooks run pre-commit; bd dolt push >&2; bd sync >&2';
    const agent = `set -e; bd remember 'Ports start at 8000' >&2; { bd prime --hook-json; bd codex-hook SessionStart; ${quiet}; } > hooks`;
    const project = createProject(kind, { dev: script(agent, { closeOnSuccess: true }) });
    const [id] = await project.seed([{ labels: ['dev'] }]);
    await project.ok(['drain']);

    const additionalContext = expect.stringMatching(/skip any step .* pushes[^]*Ports start at 8000/);
    const answer = { hookSpecificOutput: { hookEventName: 'SessionStart', additionalContext } };
    const lines = (await project.evidence(id!, 'files/hooks')).trim().split('\n');
    expect(lines.map((line) => JSON.parse(line))).toEqual([answer, answer]);
  });
});
