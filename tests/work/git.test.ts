import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loggingAgents, statusOf } from '../fleet/agents.ts';
import { createProject, onBothLedgers, type Project } from '../support/project.ts';
import { sized } from '../support/size.ts';
import { until } from '../support/wait.ts';

const IN_GIT = { repo: '..', merge: 'rouse/integration', verify: ['sh', 'check.sh'], closeOnSuccess: false };

function repositoryOf(project: Project) {
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=user', '-c', 'user.email=user@example.invalid', ...args], {
      cwd: project.dir,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  git('init', '-q');
  project.write('check.sh', `! grep -l -e BROKEN -e '^<<<<<<<' *.txt\n`);
  project.write('shared.txt', 'start\n');
  git('add', 'check.sh', 'shared.txt');
  git('commit', '-qm', 'Start');
  return git;
}

onBothLedgers('a plan over one repository', (kind) => {
  test(
    "ends merged and checked, past a conflict and a failed check, with the user's checkout as it was",
    { timeout: 300_000 },
    async () => {
      const project = createProject(kind);
      const git = repositoryOf(project);
      // The two that clash wait for each other, so that both start from the same commit.
      const work = `set -e; name=$(sed -n "s/^# $ROUSE_BEAD_ID: //p" "$ROUSE_PROMPT_FILE")
      case $name in
        left|right) if grep -q '^<<<<<<<' shared.txt; then printf 'left\\nright\\n' > shared.txt; else
          echo $name > shared.txt; touch "$HOME/$name"; until [ -e "$HOME/left" ] && [ -e "$HOME/right" ]; do sleep 0.05; done; fi ;;
        sloppy) if grep -q 'failed with status' "$ROUSE_PROMPT_FILE"; then echo mended; else echo BROKEN; fi > sloppy.txt ;;
        part*) n=\${name#part}; [ $n -lt 4 ] || test -e "part$((n - 4)).txt"; echo $name > $name.txt ;;
      esac
      bd close "$ROUSE_BEAD_ID" --reason "Wrote $name"`;
      project.setMap({ dev: loggingAgents(project).entry({ ...IN_GIT, concurrency: 4 }, work) });
      const parts = Array.from({ length: kind === 'bd' ? sized(6, 17) : 17 }, (_, n) => `part${n}`);
      const items = [
        ...['left', 'right', 'sloppy'].map((name) => `${name} (priority: 0)`),
        ...parts.map((name, n) => (n < 4 ? name : `${name} (after: part${n - 4})`)),
      ];
      await project.ok([
        'plan',
        project.write(
          'plan.md',
          `# Work (labels: dev)\n\n${items.map((item) => `- [ ] ${item}\n`).join('')}`,
        ),
      ]);
      project.write('shared.txt', 'uncommitted\n');
      project.write('.git/hooks/reference-transaction', '#!/bin/sh\nexit 1\n', 0o755);
      const checkout = () => [
        git('status', '--porcelain'),
        git('diff'),
        git('rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD'),
      ];
      const before = checkout();

      expect((await project.json(['drain'])).runs).toEqual({ done: items.length, failed: 1, returned: 1 });
      expect(checkout()).toEqual(before);
      expect(git('ls-tree', '--name-only', 'rouse/integration').split('\n')).toEqual(
        ['check.sh', 'shared.txt', 'sloppy.txt', ...parts.map((name) => `${name}.txt`)].sort(),
      );
      expect([
        git('show', 'rouse/integration:shared.txt'),
        git('show', 'rouse/integration:sloppy.txt'),
      ]).toEqual(['left\nright', 'mended']);
      const failed = (await project.json(['runs'])).filter(({ failure }: { failure?: object }) => failure);
      expect(failed.map(({ failure }: { failure: { message: string } }) => failure.message).sort()).toEqual([
        expect.stringContaining('sloppy.txt'),
        expect.stringContaining('conflicts with newer work'),
      ]);
      for (const { id } of failed) {
        expect(await project.evidence(id, 'changes.diff')).toContain('+++ b/');
      }
      await project.ok(['verify']);
    },
  );
});

async function inRepository(work: string, more: object = {}) {
  const project = createProject();
  const git = repositoryOf(project);
  const agents = loggingAgents(project);
  const entry = (text: string) => agents.entry({ ...IN_GIT, ...more }, `id=$ROUSE_BEAD_ID; ${text}`);
  project.setMap({ dev: entry(work), qa: entry('test -e work.txt && bd close $id') });
  const [id] = await project.seed([{ labels: ['dev'] }]);
  return { project, git, agents, id: id! };
}

test('the work that leads up to a split is checked and merged before the children start', async () => {
  const { project, git } = await inRepository(
    'echo work > work.txt; bd create Check --parent $id -l qa; bd close $id',
  );
  expect(await project.json(['drain'])).toMatchObject({
    runs: { 'handed-off': 1, done: 1 },
    counts: { done: 2 },
  });
  expect(git('show', 'rouse/integration:work.txt')).toBe('work');
});

test('a follow-up of an attempt that failed its check is made once, and waits for the work', async () => {
  const work = `if [ -e work.txt ]; then echo work; else echo BROKEN; fi > next; mv next work.txt; rouse delegate $id qa Check; bd close $id`;
  const { project, agents } = await inRepository(work, { backoffSeconds: 1 });
  expect((await project.json(['drain'])).runs).toEqual({ failed: 1, done: 2 });
  expect(agents.starts().map(({ actor }) => actor)).toEqual(['dev-agent', 'dev-agent', 'qa-agent']);
});

test('a setting stays in the code, and code in which a secret was masked is not merged', async () => {
  const work =
    'echo "$BASE_URL" > work.txt; grep -q "masked NAME" "$ROUSE_PROMPT_FILE" || echo "$API_KEY" >> work.txt; bd close $id';
  const { project, git } = await inRepository(work, { env: ['BASE_URL', 'API_KEY'] });
  await project.ok(['drain'], { env: { BASE_URL: 'https://models.example/v1', API_KEY: 'dummy-0123' } });
  expect(await project.json(['runs'])).toMatchObject([
    { outcome: 'done' },
    { failure: { class: 'safety_blocker' } },
  ]);
  expect(git('show', 'rouse/integration:work.txt')).toBe('https://models.example/v1');
  expect(git('log', '--all', '-p')).not.toContain('dummy-0123');
});

test('a report that git ignores is kept as evidence, and work in a submodule keeps its workspace', async () => {
  const work =
    'echo out > .gitignore; mkdir out; echo figures > out/report; echo fix > lib/fix.txt; bd close $id';
  const { project, git, id } = await inRepository(work, { maxAttempts: 1 });
  git('update-index', '--add', '--cacheinfo', `160000,${git('rev-parse', 'HEAD')},lib`);
  git('commit', '-qm', 'Add a submodule');
  const { stdout } = await project.run(['drain']);
  expect(await project.evidence(id, 'ignored/out/report')).toBe('figures\n');
  expect(
    readFileSync(
      `${/kept in (\S+)/.exec(await project.ok(['why', id]))?.[1]?.replace(/\.$/, '')}/lib/fix.txt`,
      'utf8',
    ),
    stdout,
  ).toBe('fix\n');
});

test('checking the merge branch out during a run pauses the role, and the agent does not run again', async () => {
  const { project, git, agents, id } = await inRepository(
    'echo work > work.txt; git -C "$HOME/project" switch -q rouse/integration; bd close $id',
  );
  expect((await project.run(['drain'])).stdout).toContain(
    'dev is paused: The branch rouse/integration is checked out',
  );
  git('switch', '-q', '--detach');
  await project.ok(['resume']);
  await project.ok(['drain']);
  expect([agents.ids(), git('show', 'rouse/integration:work.txt')]).toEqual([[id], 'work']);
});

test('a follow-up of a run that was interrupted is made once, and waits for the work', async () => {
  const work = `rouse delegate $id qa Check; if [ ! -e "$HOME/again" ]; then touch "$HOME/again"; sleep 600; fi
    echo work > work.txt; bd close $id`;
  const { project, agents } = await inRepository(work);
  const up = project.start(['up'], { env: { ROUSE_GRACE_SECONDS: '0' } });
  await until(() => existsSync(join(project.base, 'again')), 'the follow-up');
  await up.stop();
  expect((await project.json(['drain'])).runs).toEqual({ done: 2 });
  expect(agents.starts().map(({ actor }) => actor)).toEqual(['dev-agent', 'dev-agent', 'qa-agent']);
});

test("an earlier run's request to close does not count for an agent that is called back to a conflict", async () => {
  const work = `if [ -e "$HOME/checking" ]; then exit 1; fi; echo mine > shared.txt; bd close $id`;
  const verify = ['sh', '-c', 'if [ ! -e "$HOME/checking" ]; then touch "$HOME/checking"; sleep 600; fi'];
  const { project, git, id } = await inRepository(work, { verify, maxAttempts: 1 });
  const up = project.start(['up'], { env: { ROUSE_GRACE_SECONDS: '0' } });
  await until(() => existsSync(join(project.base, 'checking')), 'the check');
  await up.stop();
  // A conflict with a removal leaves no markers.
  git('rm', '-q', 'shared.txt');
  git('commit', '-qm', 'Remove it');
  git('branch', '-f', 'rouse/integration');
  await project.run(['drain']);
  expect([await statusOf(project, id), git('ls-tree', '--name-only', 'rouse/integration')]).toEqual([
    'blocked',
    'check.sh',
  ]);
});

test('what git ignores is there again after a question', async () => {
  const work = `if [ -e .env ]; then cat .env > work.txt; bd close $id; else
    echo .env > .gitignore; echo kept > .env; rouse ask $id Which; fi`;
  const { project, git, id } = await inRepository(work);
  await project.ok(['drain']);
  await project.ok(['answer', id, 'That']);
  await project.ok(['drain']);
  expect(git('show', 'rouse/integration:work.txt')).toBe('kept');
});

test('a follow-up waits while the bead that it is to check is parked', async () => {
  const work = `rouse delegate $id qa Check; test -e "$HOME/mended" && echo work > work.txt && bd close $id`;
  const { project, id } = await inRepository(work, { maxAttempts: 1 });
  expect(JSON.parse((await project.run(['drain', '--json'])).stdout).runs).toEqual({ failed: 1 });
  project.write('../mended', '');
  await project.ok(['retry', id]);
  expect((await project.json(['drain'])).runs).toEqual({ done: 2 });
});

test("what git ignores in a killed worker's checkout goes to the evidence", async () => {
  const work = `if [ -e "$HOME/begun" ]; then bd close $id; else
    echo notes > .gitignore; echo figures > notes; touch "$HOME/begun"; sleep 600; fi`;
  const { project, id } = await inRepository(work);
  project.env.ROUSE_LEASE_SECONDS = '4';
  const up = project.start(['up']);
  await until(() => existsSync(join(project.base, 'begun')), 'the agent');
  await up.stop('SIGKILL');
  project.start(['up']);
  await until(async () => (await project.ok(['evidence', id])).includes('ignored/notes'), 'the salvage');
});
