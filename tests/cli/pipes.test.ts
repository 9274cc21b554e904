import { execFileSync } from 'node:child_process';
import { stripVTControlCharacters } from 'node:util';
import { describe, expect, test } from 'vitest';
import { createProject, onBothLedgers, ROOT } from '../support/project.ts';

const as = (actor: string, input?: string | Buffer) => ({ env: { BD_ACTOR: actor }, input });

onBothLedgers('rouse watch', (kind) => {
  test('prints a line for each label in order, ids by priority and age, and unlabelled beads last', async () => {
    const project = createProject(kind);
    const [bare, old, both, urgent, spaced] = await project.seed([
      {},
      { labels: ['dev'] },
      { labels: ['qa', 'dev'] },
      { labels: ['dev'], priority: 0 },
      { labels: ['needs review'] },
    ]);
    expect((await project.ok(['watch'])).split('\n')).toEqual([
      `WAKE dev ${urgent} ${old} ${both}`,
      `WAKE needs%20review ${spaced}`,
      `WAKE qa ${both}`,
      `WAKE eng-mgr ${bare}`,
    ]);
    const compound = await project.ok(['watch', '--compound']);
    expect(compound.split('\n').filter((line) => line.includes(both!))).toEqual([`WAKE dev-qa ${both}`]);

    await project.ok(['sim', '--label', 'needs review'], as('reviewer', compound));
    const closed = [...(await project.beads()).values()].filter(({ status }) => status === 'closed');
    expect(closed.map(({ id }) => id)).toEqual([spaced]);
  });

  test('prints nothing when all is claimed, blocked or closed', async () => {
    const project = createProject(kind);
    await project.seed([
      { id: 'beads-claimed', status: 'in_progress', assignee: 'a' },
      { dependsOn: ['beads-claimed'] },
      { status: 'closed', closed_at: new Date().toISOString() },
    ]);
    expect(await project.run(['watch'])).toEqual({ status: 0, stdout: '', stderr: '' });
  });
});

onBothLedgers('rouse sim', (kind) => {
  test("closes one label's beads as the actor, then every line's, each once", async () => {
    const project = createProject(kind);
    const [dev, both, qa, claimed] = await project.seed([
      { labels: ['dev'] },
      { labels: ['dev', 'qa'] },
      { labels: ['qa'] },
      { labels: ['qa'], status: 'in_progress', assignee: 'other' },
    ]);
    const wakes = `${await project.ok(['watch'])}\nWAKE qa ${claimed}\n`;
    const states = async () => {
      const beads = await project.beads();
      return [dev, both, qa, claimed].map(
        (id) => `${beads.get(id!).status} ${beads.get(id!).assignee ?? ''}`,
      );
    };
    await project.ok(['sim', '--label', 'nothing'], as('nobody', wakes));
    expect(await project.run(['sim', '--label', 'dev'], as('dev-agent', wakes))).toEqual({
      status: 0,
      stdout: '',
      stderr: '',
    });
    expect(await states()).toEqual(['closed dev-agent', 'closed dev-agent', 'open ', 'in_progress other']);
    expect((await project.beads()).get(dev!).close_reason).toBe('Done');

    await project.ok(['sim'], { env: { BD_ACTOR: undefined, BEADS_ACTOR: 'qa-agent' }, input: wakes });
    expect(await states()).toEqual([
      'closed dev-agent',
      'closed dev-agent',
      'closed qa-agent',
      'in_progress other',
    ]);
  });

  test('ignores other lines, names an unknown id, and does the rest however the lines were saved', async () => {
    const project = createProject(kind);
    const [a, b] = await project.seed([{ id: 'beads-abcdef' }, {}]);
    for (const input of ['', `WAKE-ish dev ${a}\nSLEEP dev ${a}\n`])
      await project.ok(['sim'], as('x', input));
    const result = await project.run(['sim'], as('x', `\ufeffWAKE\tdev beads-bcde ${b}\r\n\r\n`));
    expect(result).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining('beads-bcde') });
    const beads = await project.beads();
    expect([beads.get(a!).status, beads.get(b!).status]).toEqual(['open', 'closed']);
  });
});

test.each([
  [[], { BD_ACTOR: undefined }, 'BD_ACTOR'],
  [['--lable', 'dev'], {}, '--lable'],
  [['--label'], {}, '--label'],
])('rouse sim %j with %j names what is wrong and changes nothing', async (flags, env, named) => {
  const project = createProject();
  const [id] = await project.seed([{}]);
  const result = await project.run(['sim', ...flags], { env, input: `WAKE dev ${id}\n` });
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining(named) });
  expect((await project.beads()).get(id!).status).toBe('open');
});

onBothLedgers('messages', (kind) => {
  test('ASK and ANSWER become comments, which check-comments prints one to a line', async () => {
    const project = createProject(kind);
    const [id, other] = await project.seed([{ status: 'in_progress', assignee: 'dev-agent' }, {}]);
    expect(await project.ok(['comm'], as('dev-agent', `ASK ${id} "Which café? 🚀"\r\n`))).toBe(
      `Comment added to ${id}`,
    );
    expect(await project.json(['questions'])).toMatchObject([{ beadId: id, text: 'Which café? 🚀' }]);
    await project.ok(
      ['comm'],
      as('eng-mgr-agent', `ANSWER ${id} "The \\"near\\" one"\nASK ${other} "Elsewhere"`),
    );
    await project.ok(['ask', id!, 'Two\nlines'], as('dev-agent'));
    await project.ok(['answer', id!, '--', '-1'], as('person'));

    expect((await project.ok(['check-comments'], as('dev-agent'))).split('\n')).toEqual([
      `COMMENT ${id} dev-agent "QUESTION: Which café? 🚀"`,
      `COMMENT ${id} eng-mgr-agent "ANSWER: The \\"near\\" one"`,
      `COMMENT ${id} dev-agent "QUESTION: Two\\nlines"`,
      `COMMENT ${id} person "ANSWER: -1"`,
    ]);
    expect(await project.ok(['check-comments'], as('person'))).toBe('');
  });

  test('DELEGATE adds a linked bead that does not block, and a bad line is named while the rest run', async () => {
    const project = createProject(kind);
    const [id] = await project.seed([{ status: 'in_progress', assignee: 'dev-agent' }]);
    const lines = `SHOUT ${id} "x"\n\nASK beads-none "x"\nDELEGATE ${id} qa "Test the login"\n`;
    const { status, stdout, stderr } = await project.run(['comm'], as('dev-agent', lines));
    expect([status, stderr.match(/line \d/g)]).toEqual([1, ['line 1', 'line 3']]);
    const second = await project.ok(['delegate', id!, 'qa', 'Test the login'], as('dev-agent'));

    const beads = await project.beads();
    for (const made of [stdout.trim(), second]) {
      expect(beads.get(made)).toMatchObject({
        title: 'Test the login',
        status: 'open',
        labels: ['qa'],
        created_by: 'dev-agent',
        description: `Follow-up from ${id}. Created by dev-agent.`,
        dependencies: [{ depends_on_id: id, type: 'discovered-from' }],
      });
    }
    expect(await project.json(['ready'])).toHaveLength(2);
    expect(beads.get(id!)).toMatchObject({ status: 'in_progress', assignee: 'dev-agent' });
  });
});

describe('habits', () => {
  test('a mistyped command gets a suggestion, and help has examples', async () => {
    const project = createProject();
    expect(await project.run(['stauts'])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('Did you mean status?'),
    });
    expect(await project.ok(['add', '--help'])).toContain('Examples:');
  });

  test('a closed pipe is no error, and a pipe gets no escapes', async () => {
    const project = createProject();
    await project.seed(Array.from({ length: 3000 }, () => ({ title: `\u001b[31m${'long '.repeat(40)}` })));
    const list = project.start(['list']);
    list.child.stdout!.once('data', () => list.child.stdout!.destroy());
    expect(await list.ended).toMatchObject({ status: 0, stderr: '' });
    expect(list.stdout).toContain('\\u001b[31mlong');
  });
});

test('a terminal gets aligned, coloured tables, and a warning of a label that no agent takes', async () => {
  const project = createProject('embedded', { dev: { runner: 'sim' } });
  await project.seed([
    { id: 'b-1', title: 'One', labels: ['日本語'] },
    { id: 'b-22', title: 'Two', labels: ['dev'] },
  ]);
  const env = { ...project.env, TERM: 'xterm-256color' };
  const onTerminal = (line: string) =>
    execFileSync('script', ['-qec', `'${process.execPath}' '${ROOT}/dist/rouse.cjs' ${line}`, '/dev/null'], {
      cwd: project.dir,
      env,
      encoding: 'utf8',
    });
  const table = onTerminal('ready');
  expect(table).toContain('\u001b[36mb-1');
  expect(stripVTControlCharacters(table).trim().split('\r\n')).toEqual([
    'ID    PRI  STATE  LABELS  ASSIGNEE  TITLE',
    'b-1   P2   ready  日本語            One',
    'b-22  P2   ready  dev               Two',
  ]);
  expect(onTerminal('add Three -l dve')).toContain("the map's labels are dev");
});

test('a map is read as people type it, and a fault in it is named by its line', async () => {
  const project = createProject();
  await project.seed([{ labels: ['dev'] }]);
  const entry = '"dev": { "agentId": "a", "actor": "a", "runner": "SIM", }';
  const drain = (text: string) => project.run(['drain', '--map', project.write('map.json', text)]);
  expect((await drain(`{\n${entry},\n${entry}\n}`)).stderr).toContain('line 3: "dev" is there twice');
  expect((await drain(`{\n${entry}\n"qa": {}}`)).stderr).toContain(
    'line 3: this is not JSON: comma expected',
  );
  expect((await drain(`\ufeff{\r\n\t// Ours\r\n\t${entry},\r\n}\r\n`)).stdout).toContain('1 done');
});
