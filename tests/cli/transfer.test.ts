import { expect, test } from 'vitest';
import { hasBd } from '../support/bd.ts';
import { createProject, onBothLedgers, type Project } from '../support/project.ts';

const PLAN = `## Phase 1 (labels: dev)

- [x] Choose a database
- [ ] Write the schéma 🚀 (priority: 1; id: schema)

## Phase 2

**Depends on:** Phase 1

- [ ] Test it (labels: qa)
`;
const titlesOf = async (project: Project, ...command: string[]) =>
  (await project.json(command)).map(({ title }: { title: string }) => title).sort();

onBothLedgers('rouse plan', (kind) => {
  test('shows the graph, adds it once however it is saved, and takes up what is new', async () => {
    const project = createProject(kind);
    project.write('plan.md', PLAN);
    expect(await project.ok(['plan', 'plan.md', '--dry-run'])).toContain('Test it (after line 3, line 4)');
    expect(await project.json(['list'])).toEqual([]);

    await project.ok(['plan', 'plan.md']);
    expect(await project.json(['ready'])).toMatchObject([
      { title: 'Write the schéma 🚀', labels: ['dev'], priority: 1 },
    ]);
    project.write(
      'plan.md',
      `\ufeff${PLAN.replaceAll('- [x]', '* [X]').replaceAll('- [ ] ', '*\t[ ] ').replaceAll('\n', '\r\n')}`,
    );
    expect((await project.run(['plan', 'plan.md'])).stderr).toBe('Added 0 beads; 3 already there.\n');

    project.write('plan.md', PLAN.replace('id: schema)', 'after: draw)\n- [ ] Draw it (id: draw)'));
    await project.ok(['plan', 'plan.md']);
    expect(await titlesOf(project, 'ready')).toEqual(['Draw it']);

    project.write(
      'plan.md',
      PLAN.replace('id: schema)', 'id: schema)\n- [ ] Draw it (after: schema)\n- [ ] More'),
    );
    expect((await project.run(['plan', 'plan.md'])).stderr).toMatch(/plan.md, line 5: .*cycle/);
    expect((await project.beads()).size).toBe(4);
  });

  test('closes what has been ticked since, and names the annotations that it leaves', async () => {
    const project = createProject(kind);
    await project.ok(['plan', project.write('plan.md', '- [ ] One\n- [ ] Two\n')]);
    project.write('plan.md', '- [x] One\n- [ ] Two (labels: qa; priority: 0)\n');
    expect((await project.run(['plan', 'plan.md', '--dry-run'])).stderr).toContain('Would close 1 bead');
    expect(await titlesOf(project, 'ready')).toHaveLength(2);
    expect((await project.run(['plan', 'plan.md'])).stderr).toContain(
      'Line 2 gives the label qa and priority 0',
    );
    const [two] = await project.json(['ready']);
    expect(two.title).toBe('Two');
    await project.ok(['cancel', two.id]);
    await project.ok(['plan', project.write('plan.md', '- [x] One\n- [x] Two\n')]);
    expect((await project.beads()).get(two.id).status).toBe('closed');
  });

  test('and rouse import name a broken line, and change nothing', async () => {
    const project = createProject(kind);
    await project.seed([{}]);
    project.write('plan.md', `${PLAN}- [ ] Ship (after: beads-none)\n`);
    project.write('beads.jsonl', '{"id":"beads-new","title":"Fine"}\n\n{"id":\n');
    expect(await project.run(['plan', 'plan.md'])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/line 11: .*beads-none/),
    });
    for (const command of ['import', 'merge'])
      expect(await project.run([command, 'beads.jsonl'])).toMatchObject({
        status: 1,
        stderr: expect.stringContaining('line 3'),
      });
    expect((await project.beads()).size).toBe(1);
  });
});

test('rouse plan names the new items that no agent takes', async () => {
  const project = createProject('embedded', { dev: { runner: 'sim' } });
  const items = ['[ ] A (labels: dev)', '[ ] B (labels: dve)', '[x] C (labels: dve)', '[ ] D'];
  project.write('plan.md', items.map((item) => `- ${item}\n`).join(''));
  const warning = "No agent will take line 2 (dve), line 4 (no labels): the map's labels are dev.";
  expect((await project.run(['plan', 'plan.md', '--dry-run'])).stderr).toContain(warning);
  expect((await project.run(['plan', 'plan.md'])).stderr).toContain(warning);
  expect((await project.run(['plan', 'plan.md'])).stderr).not.toContain('No agent');
});

onBothLedgers('rouse merge', (kind) => {
  test("unites two copies, and the other's claims arrive unclaimed", async () => {
    const [ours, theirs] = [createProject(kind), createProject()];
    const [mine, finished, taken] = (await ours.seed([{}, {}, {}])) as [string, string, string];
    await ours.ok(['ask', finished, 'Before the copy']);
    await theirs.ok(['import', '-'], { input: await ours.ok(['export']) });

    await ours.ok(['add', 'Added here']);
    await ours.ok(['claim', mine]);
    const added = await theirs.ok(['add', 'Added there']);
    for (const id of [mine, taken, added]) await theirs.ok(['claim', id], { env: { BD_ACTOR: 'other' } });
    await theirs.ok(['answer', finished, 'After the copy']);
    await theirs.ok(['done', finished]);

    const input = await theirs.ok(['export']);
    await ours.ok(['merge', '-'], { input });
    const beads = await ours.beads();
    expect(beads.size).toBe(5);
    expect([mine, taken, added].map((id) => [beads.get(id).status, beads.get(id).assignee])).toEqual([
      ['in_progress', 'person'],
      ['open', undefined],
      ['open', undefined],
    ]);
    expect(beads.get(finished)).toMatchObject({
      status: 'closed',
      comments: [{ text: 'QUESTION: Before the copy' }, { text: 'ANSWER: After the copy' }],
    });
    await ours.ok(['merge', '-'], { input });
    expect(await ours.beads()).toEqual(beads);
  });
});

test('import and export keep fields that Rouse does not know', async () => {
  const project = createProject();
  const bead = {
    id: 'x-1',
    title: 'T',
    status: 'hooked',
    priority: 0,
    issue_type: 'convoy',
    created_at: '2026-01-01T00:00:00Z',
    novel: { deep: [1, null] },
  };
  await project.ok(['import', '-'], { input: `\ufeff${JSON.stringify(bead)}\r\n\r\n` });
  expect(JSON.parse(await project.ok(['export']))).toMatchObject(bead);
});

test.skipIf(!hasBd)("bd's export goes through Rouse and back into bd with nothing lost", async () => {
  const [source, rouse, target] = [createProject('bd'), createProject(), createProject('bd')];
  for (const { ledger } of [source, target])
    ledger!.bd('config', 'set', 'types.custom', 'agent,convoy,message');
  const edge = (from: string, to: string, type: string) => [{ issue_id: from, depends_on_id: to, type }];
  await source.seed([
    {
      id: 'beads-plain',
      description: 'Two\nlines 🚀',
      labels: ['gt:agent', 'area/ui'],
      notes: 'n',
      metadata: { a: 1 },
    },
    { id: 'beads-hooked', status: 'hooked', assignee: 'a' },
    { id: 'beads-pinned', status: 'pinned' },
    ...['agent', 'convoy', 'message'].map((type) => ({ id: `beads-${type}`, issue_type: type })),
    { id: 'beads-wisp', ephemeral: true },
    { id: 'beads-blocked', dependsOn: ['beads-hooked'] },
    { id: 'beads-free', dependsOn: ['beads-pinned'] },
    { id: 'beads-found', dependencies: edge('beads-found', 'beads-plain', 'discovered-from') },
    { id: 'beads-tracks', dependencies: edge('beads-tracks', 'beads-plain', 'tracks') },
    { id: 'beads-orphan', dependsOn: ['external:other:gone'] },
    { id: 'beads-closed', status: 'closed', closed_at: '2026-01-01T00:00:00Z', close_reason: 'Shipped' },
  ]);
  source.ledger!.bd('comments', 'add', 'beads-plain', 'A "comment"');
  source.ledger!.bd('remember', 'A memory');
  source.ledger!.bd('comments', 'add', 'beads-closed', 'Another');
  const recordsOf = (text: string) =>
    [...new Set(text.trim().split('\n'))]
      .map((line) => JSON.parse(line))
      .sort((a, b) => String(a.id).localeCompare(b.id));
  const uncommented = (text: string) =>
    recordsOf(text).map(({ comment_count: _count, comments: _comments, ...bead }) => bead);
  const exported = source.ledger!.bd('export', '--all');
  expect(recordsOf(exported).length).toBeGreaterThanOrEqual(13);

  await rouse.ok(['import', '-'], { input: exported });
  expect(uncommented(await rouse.ok(['export']))).toEqual(uncommented(exported));
  // Only Rouse's export of a bd ledger has the comments in every version.
  await rouse.ok(['import', '-'], { input: await source.ok(['export']) });
  target.ledger!.bd('import', target.write('in.jsonl', await rouse.ok(['export'])));
  // bd gives imported comments new ids, and imported edges new authors.
  const stable = async (project: Project) =>
    JSON.stringify(
      recordsOf(await project.ok(['export'])),
      (key, value) =>
        key === 'comments' || key === 'dependencies'
          ? value.map(({ id: _id, created_by: _by, ...rest }: Record<string, unknown>) => rest)
          : value,
      1,
    );
  expect(await stable(target)).toEqual(await stable(source));
  expect(await stable(target)).toContain('Another');
  // bd also offers the convoy and the bead labelled gt:agent, which are not work.
  expect(await titlesOf(rouse, 'ready')).toEqual(
    source
      .ledger!.json('ready', '--limit=0')
      .map(({ title }) => title)
      .filter((title) => !['beads-convoy', 'beads-plain'].includes(title))
      .sort(),
  );
});

test('an edge to a bead that is missing is kept, and blocks nothing', async () => {
  const project = createProject();
  const [id] = await project.seed([{ dependsOn: ['beads-gone'] }]);
  expect(await project.json(['ready'])).toMatchObject([
    { id, dependencies: [{ depends_on_id: 'beads-gone' }] },
  ]);
});

onBothLedgers('rouse import', (kind) => {
  test('of an older export undoes nothing, unless it is told to', async () => {
    const project = createProject(kind);
    const [closed, discussed] = (await project.seed(
      [1, 2].map(() => ({ updated_at: '2026-01-01T00:00:00Z' })),
    )) as [string, string];
    await project.ok(['ask', discussed, 'Before']);
    const input = await project.ok(['export']);
    await project.ok(['done', closed]);
    await project.ok(['answer', discussed, 'After']);
    expect((await project.run(['import', '-'], { input })).stderr).toContain(
      'Kept 1 bead with newer changes',
    );
    const beads = await project.beads();
    expect([beads.get(closed).status, beads.get(discussed).comments.length]).toEqual(['closed', 2]);
    await project.ok(['import', '--replace', '-'], { input });
    expect((await project.beads()).get(closed).status).toBe('open');
  });
});
