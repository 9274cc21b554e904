import { expect, test } from 'vitest';
import { hasBd } from '../support/bd.ts';
import { createProject, onBothLedgers } from '../support/project.ts';

onBothLedgers('rouse import of what br wrote', (kind) => {
  test('names the dependencies that hold nothing, and keeps each comment of one second once', async () => {
    const project = createProject(kind);
    const texts = ['First', 'Second', 'Third'];
    const comments = texts.map((text, id) => ({ id, text, author: 'a', created_at: '2026-01-31T09:00:00Z' }));
    const dependencies = [{ depends_on_id: 'beads-gone' }];
    const input = JSON.stringify({ id: 'beads-a', title: 'A', metadata: '{}', comments, dependencies });
    const { stderr } = await project.run(['import', '-'], { input });
    expect(stderr).toContain('beads-a depends on beads-gone (blocks), which is not in the ledger');
    await project.ok(['import', '--replace', '-'], { input });
    expect(JSON.parse(await project.ok(['export'])).comments).toMatchObject(texts.map((text) => ({ text })));
  });
});

test.skipIf(!hasBd)('an import says which types and statuses bd must be told of', async () => {
  const project = createProject('bd');
  const input = JSON.stringify([
    { id: 'beads-a', title: 'A', issue_type: 'docs' },
    { id: 'beads-b', title: 'B', issue_type: 'question' },
    { id: 'beads-c', title: 'C', status: 'draft' },
  ]);
  const attempt = async () => (await project.run(['import', '-'], { input })).stderr;
  expect(await attempt()).toMatch(/beads-a .* types.custom .* needs: docs,question\n/);
  project.ledger!.bd('config', 'set', 'types.custom', 'docs,question');
  expect(await attempt()).toMatch(/beads-c .* status.custom .* needs: draft\n/);
  project.ledger!.bd('config', 'set', 'status.custom', 'draft');
  expect(await project.ok(['import', '-'], { input })).toBe('Imported 3 beads.');
});
