import { expect, test } from 'vitest';
import { wrapBd } from '../support/bd-wrapper.ts';
import { hasBd } from '../support/bd.ts';
import { createProject, onBothLedgers, script } from '../support/project.ts';

onBothLedgers('typed ids', (kind) => {
  test('a unique beginning is enough, and several are named', async () => {
    const project = createProject(kind);
    await project.seed([
      { id: 'beads-ab1', title: 'First' },
      { id: 'beads-ab1.1', title: 'Its child', parent: 'beads-ab1' },
      { id: 'beads-ac2', title: 'Second', status: 'closed', closed_at: '2026-01-01T00:00:00Z' },
    ]);
    expect(await project.run(['drop', 'beads-a'])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/Several ids begin with 'beads-a':\n.*ab1 {2}First\n.*ac2 {2}Second\n$/),
    });
    expect(await project.run(['comment', 'ab', 'Hello'])).toMatchObject({
      status: 0,
      stderr: 'ab is beads-ab1: First\n',
    });
    expect(await project.json(['list', '--parent', 'beads-ab'])).toMatchObject([{ id: 'beads-ab1.1' }]);
    expect((await project.beads()).get('beads-ab1').comments).toMatchObject([{ text: 'Hello' }]);
  });
});

test.skipIf(!hasBd)('a whole id costs no list of the ledger, and the answer is still current', async () => {
  const project = createProject('bd', { dev: script('true') });
  await project.seed([
    { id: 'beads-root' },
    { id: 'beads-part', parent: 'beads-root' },
    { id: 'beads-next', dependsOn: ['beads-root'] },
    { id: 'beads-last', dependsOn: ['beads-next'] },
  ]);
  const { env, calls } = wrapBd(project.ledger!);
  expect(await project.ok(['edit', 'beads-last', '-p', '1'], { env })).toContain(
    'through 1 bead for beads-root. beads-root waits for its open children: beads-part.',
  );
  project.ledger!.bd('close', '--force', 'beads-next');
  expect(await project.ok(['tell', 'beads-last', 'Hello'], { env })).toContain('beads-last is ready');
  const lists = calls().filter(({ args }) => args.includes('list') || args.includes('export'));
  expect(lists.length).toBeGreaterThan(0);
  expect(lists.filter(({ args }) => !args.some((arg) => /^--(?:id|parent)=/.test(arg)))).toEqual([]);
});

test('a person corrects, drops and reopens by command; the pipes and agents must give whole ids', async () => {
  const project = createProject('embedded', {
    dev: script('! rouse ask "${ROUSE_BEAD_ID%?}" "Short?" && rouse done "$ROUSE_BEAD_ID"'),
  });
  await project.seed([{ id: 'beads-typo', labels: ['dve'] }]);
  expect(await project.ok(['inbox'])).toContain('rouse edit beads-typo --labels LABEL');
  await project.ok(['edit', 'ty', '--labels', 'dev', '--title', 'Mended', '-p', '1']);
  expect((await project.run(['inbox'])).stderr).toBe('Nothing needs you.\n');
  expect((await project.run(['comm'], { input: 'ASK beads-ty "Short?"\n' })).stderr).toContain('no bead');

  expect(await project.ok(['drop', 'ty'])).toBe('Dropped: beads-typo.');
  expect(await project.ok(['reopen', 'ty'])).toBe('Reopened beads-typo.');
  await project.ok(['dispatch'], { input: 'WAKE dev beads-typo\n' });
  expect(await project.json(['show', 'ty'])).toMatchObject([
    { title: 'Mended', priority: 1, status: 'closed' },
  ]);
  const [{ id: runId }] = await project.json(['runs', 'ty']);
  expect(await project.json(['evidence', runId.slice(0, -3)])).toMatchObject([{ run: { id: runId } }]);
});

test('a suggested command quotes an id that a shell would act on', async () => {
  const project = createProject('embedded', { dev: script('true') });
  const id = 'beads-a;b';
  await project.seed([{ id, labels: ['dev'] }]);
  for (const args of [['cancel', id], ['inbox'], ['why', id]])
    expect(await project.ok(args)).toContain(`rouse retry '${id}'`);
});
