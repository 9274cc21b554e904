import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { createProject, onBothLedgers, ROOT } from '../support/project.ts';
import { sized } from '../support/size.ts';
import { until } from '../support/wait.ts';

const as = (actor: string) => ({ env: { BD_ACTOR: actor } });
const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000).toISOString();
const idsOf = (beads: { id: string }[]) => beads.map(({ id }) => id);

onBothLedgers('the ledger workflow', (kind) => {
  test('goes through add, ready, claim, remember, prime and done to an empty list', async () => {
    const project = createProject(kind);
    const first = await project.ok([
      'add',
      '-l',
      'dev',
      '-l',
      'db',
      '-p',
      '1',
      '-d',
      '- one\n"two"',
      '--',
      '-first',
    ]);
    const second = await project.ok(['add', 'second', '--depends-on', first]);
    expect(await project.run(['add', 'third', '--depends-on', 'nope-1'])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('nope-1'),
    });
    expect((await project.run(['add', 'third', '--parent', first, '--depends-on', first])).stderr).toContain(
      'cycle',
    );
    expect(await project.json(['ready'])).toMatchObject([
      { id: first, title: '-first', priority: 1, description: '- one\n"two"' },
    ]);

    expect(await project.ok(['claim', first], as('ada'))).toBe(first);
    expect(await project.run(['claim', first], as('bob'))).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/claimed by ada since \d{4}-/),
    });
    await project.ok(['remember', 'One writer, so SQLite'], as('ada'));
    await project.ok(['bd', 'remember', 'Deploys are on Fridays']);
    expect(await project.ok(['prime'], as('ada'))).toMatch(/One writer, so SQLite[^]*Deploys are on Fridays/);
    expect((await project.json(['prime', '--size', '60'])).text.length).toBeLessThanOrEqual(60);

    await project.ok(['done', first], as('ada'));
    expect(await project.ok(['prime'])).toContain('One writer');
    expect(await project.ok(['claim', '--next'])).toBe(second);
    await project.ok(['done', second, '--reason', 'All there']);
    expect(await project.run(['ready'])).toEqual({ status: 0, stdout: '', stderr: '' });
    expect(await project.run(['claim', '--next'])).toMatchObject({ status: 0, stdout: '' });
    expect((await project.beads()).size).toBe(2);
  });

  test('lets an old bead decay in listings and in prime, and gives it whole in show and export', async () => {
    const project = createProject(kind);
    const [old] = await project.seed([
      {
        title: 'Old',
        description: 'Every detail',
        status: 'closed',
        closed_at: daysAgo(8),
        close_reason: 'Shipped',
      },
    ]);
    await project.ok(['remember', 'A long story', '--bead', old!]);
    const [listed] = await project.json(['list']);
    expect([listed.summary, listed.description]).toEqual(['Old: Shipped', undefined]);
    expect(await project.ok(['prime'])).toBe(`${old} Old: Shipped`);
    expect(await project.ok(['prime'], { env: { ROUSE_DECAY_DAYS: '9' } })).toContain('A long story');
    for (const command of [['show', old!], ['export']])
      expect(await project.ok(command)).toMatch(/Every detail[^]*A long story/);
    expect((await project.beads()).get(old!).description).toBe('Every detail');
  });

  test('counts in status, and shows who holds what', async () => {
    const project = createProject(kind);
    const closed = { status: 'closed', closed_at: daysAgo(1) };
    await project.seed([
      closed,
      closed,
      closed,
      ...['ada', 'bob'].map((assignee) => ({ status: 'in_progress', assignee })),
      {},
      {},
      {},
    ]);
    expect(await project.ok(['status'])).toMatch(
      /^8 total \| 3 done \| 2 claimed \| 3 ready \| 0 blocked\n[^]*ada, \d+\w ago/,
    );
    const mine = await project.ok(['status', '--mine'], as('bob'));
    expect(mine).toMatch(/^1 total \| 0 done \| 1 claimed/);
    expect(mine).not.toContain('ada');
  });

  test(
    'lets eight loops of claim --next and done do each bead once, blockers first',
    { timeout: 300_000 },
    async () => {
      const project = createProject(kind);
      const seeds = Array.from({ length: kind === 'bd' ? sized(12, 30) : sized(24, 60) }, (_, n) => ({
        id: `beads-n${n}`,
        priority: 4 - (n % 5),
        dependsOn: n < 9 ? [] : [`beads-n${n - 9}`],
      }));
      await project.seed(seeds);
      const events: string[] = [];
      const work = async (actor: string) => {
        for (let id; (id = await project.ok(['claim', '--next'], as(actor)));) {
          events.push(id);
          await project.ok(['done', id], as(actor));
        }
      };
      await Promise.all(Array.from({ length: 8 }, (_, n) => work(`agent-${n}`)));
      expect(events.toSorted()).toEqual(idsOf(seeds).sort());
      for (const { id, dependsOn } of seeds)
        for (const blocker of dependsOn) expect(events.indexOf(blocker)).toBeLessThan(events.indexOf(id));
      expect((await project.json(['status'])).counts.done).toBe(seeds.length);
    },
  );
});

describe('rouse why', () => {
  test('gives the cause and the next step', async () => {
    const project = createProject('embedded', { dev: { runner: 'sim' }, qa: { runner: 'sim' } });
    await project.seed([
      { id: 'b-root', status: 'in_progress', assignee: 'ada' },
      { id: 'b-middle', dependsOn: ['b-root'] },
      { id: 'b-top', dependsOn: ['b-middle'] },
      { id: 'b-parent' },
      { id: 'b-child', parent: 'b-parent', labels: ['design'] },
      { id: 'b-dev', labels: ['dev'] },
      { id: 'b-qa', labels: ['qa'] },
      { id: 'b-parked', labels: ['dev'] },
    ]);
    await project.ok(['pause', 'qa']);
    await project.ok(['cancel', 'b-parked']);
    const answers = {
      'b-top': /waits for b-middle.*b-root was claimed by ada.*\nAsk ada/,
      'b-parent': /open children: b-child/,
      'b-child': /no entry for its labels \(design\)/,
      'b-dev': /no dev worker is running.\n.*rouse up/,
      'b-qa': /qa is paused.*\n.*rouse resume qa/,
      'b-parked': /parked. Cancelled by person.\n.*rouse retry b-parked/,
    };
    for (const [id, answer] of Object.entries(answers)) expect(await project.ok(['why', id])).toMatch(answer);

    await project.ok(['resume']);
    await project.ok(['retry', 'b-parked']);
    expect((await project.json(['drain'])).runs).toEqual({ done: 3 });
  });
});

onBothLedgers('rouse init', (kind) => {
  test('leaves only agents/ in git status, with a map that doctor checks', async () => {
    const project = createProject(kind);
    const git = (...args: string[]) => execFileSync('git', args, { cwd: project.dir, encoding: 'utf8' });
    git('init', '-q');
    const before = git('status', '--porcelain');
    expect(await project.ok(['init', '--runner', 'codex'])).toContain('Wrote agents/agent-map.json');
    await project.ok(['add', 'A bead']);
    expect(git('status', '--porcelain').replace('?? agents/\n', '')).toBe(before);

    const env = { PATH: `${project.dir}/bin:${project.env.PATH}` };
    project.write('bin/codex', '#!/bin/sh\n', 0o755);
    expect(await project.ok(['doctor', '--no-model'], { env })).toMatch(
      /ok +ledger: .* 1 ready\nok +lock: free[^]*ok +agent qa: runs codex in a checkout/,
    );
    project.setMap({ dev: { runner: 'command', command: ['no-such-agent'] } });
    expect(await project.run(['doctor'])).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/FAIL agent dev: .*no-such-agent/),
    });
  });
});

test('the demo works through its plan, shows a review, and removes its ledger when it is stopped', async () => {
  const project = createProject();
  project.write('.beads/metadata.json', '{}');
  const demo = project.start(['demo'], { env: { TMPDIR: project.base } });
  await expect.poll(() => demo.stderr, { timeout: 60_000 }).toContain(`node ${ROOT}/dist/rouse.cjs add`);
  const cwd = /^ {2}cd (\S+)$/m.exec(demo.stderr)![1]!;
  await project.ok(['add', 'Add a dark theme', '-l', 'dev'], { cwd });
  const { beadId, reason } = await until(
    async () => (await project.json(['reviews'], { cwd }))[0],
    'a review',
    60_000,
  );
  expect(reason).toContain('check.sh');
  await project.ok(['approve', beadId], { cwd });
  await expect
    .poll(async () => (await project.json(['status'], { cwd })).counts, { timeout: 90_000, interval: 1000 })
    .toMatchObject({ total: 15, done: 15 });
  expect(await project.ok(['verify'], { cwd })).toContain('Intact');
  expect((await demo.stop('SIGINT')).status).toBe(0);
  expect(execFileSync('ls', [project.base], { encoding: 'utf8' })).not.toContain('rouse-demo');
});

test('short commands leave no log that grows without end', async () => {
  const project = createProject();
  await project.seed(Array.from({ length: 3000 }, () => ({})));
  expect(statSync(`${project.stateDir}/ledger.db-wal`, { throwIfNoEntry: false })?.size ?? 0).toBeLessThan(
    300_000,
  );
});
