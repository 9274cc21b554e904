import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { whyOf } from '../../shared/reports/why.ts';
import { Database } from '../../shared/store/database.ts';
import { allCandidates } from '../../shared/store/startable.ts';
import { seedRecords } from '../support/bd-seed.ts';
import { createProject, onBothLedgers } from '../support/project.ts';
import { openLedger } from './open.ts';

const edge = (id: string, target: string, type = 'parent-child') => ({
  dependencies: [{ issue_id: id, depends_on_id: target, type }],
});

async function ledgerOf(kind: 'embedded' | 'bd', records: (prefix: string) => object[]) {
  const opened = await openLedger(kind);
  const { store, client } = opened;
  opened.project.ledger?.bd('config', 'set', 'types.custom', 'convoy,slot,queue,milestone');
  const prefix = await store.ledger.prefix();
  const put = (more: object[]) =>
    client.importAll({ beads: seedRecords(more as never), memories: [], replace: true });
  await put(records(prefix));
  const startable = () => [...allCandidates(store)].map(({ id }) => id.slice(prefix.length + 1));
  const why = (id: string) => whyOf(store, undefined, `${prefix}-${id}`).summary;
  return { ...opened, put, startable, why };
}

const RECORDS: [object, string][] = [
  [{ issue_type: 'decision' }, 'a decision (type decision)'],
  [{ issue_type: 'event' }, 'an event'],
  [{ issue_type: 'convoy' }, 'a convoy'],
  [{ issue_type: 'milestone' }, 'a milestone'],
  [{ issue_type: 'queue' }, 'a mail queue'],
  [{ labels: ['dev', 'gt:message'] }, 'mail (label gt:message)'],
  [{ labels: ['gt:agent'] }, "an agent's identity"],
  [{ labels: ['gt:slot'] }, 'a merge slot'],
  [{ labels: ['gt:escalation'] }, 'an escalation'],
  [{ sender: 'mayor' }, 'mail (field sender)'],
  [{ pinned: true }, 'pinned'],
  [{ is_template: true }, 'a template'],
];

onBothLedgers('only work is dispatched', (kind) => {
  test('no record starts, and none makes a parent of a task', async () => {
    const { startable, why, client, store } = await ledgerOf(kind, (p) => [
      { id: `${p}-task`, labels: ['gt:task', 'gt:keep', 'template'] },
      { id: `${p}-past`, issue_type: 'event', status: 'closed', ...edge(`${p}-past`, `${p}-task`) },
      ...RECORDS.map(([fields], n) => ({ id: `${p}-r${n}`, ...fields, ...edge(`${p}-r${n}`, `${p}-task`) })),
    ]);
    expect(startable()).toEqual(['task']);
    RECORDS.forEach(([, words], n) => expect(why(`r${n}`)).toContain(`is not work: it is ${words}`));
    const { id } = [...allCandidates(store)][0]!;
    await client.close({ id });
    expect(store.view.bead(id)?.status).toBe('closed');
  });

  test("a template's steps never start, and a task still waits for a decision that it names", async () => {
    const { startable, why } = await ledgerOf(kind, (p) => [
      { id: `${p}-proto`, issue_type: 'epic', labels: ['template'] },
      { id: `${p}-step`, ...edge(`${p}-step`, `${p}-proto`) },
      { id: `${p}-adr`, issue_type: 'decision' },
      { id: `${p}-task`, ...edge(`${p}-task`, `${p}-adr`, 'blocks') },
    ]);
    expect(startable()).toEqual([]);
    expect(why('step')).toContain('a template (label template)');
    expect(why('task')).toMatch(/waits for \S+adr.*a decision/);
  });
});

test('a parent is judged again when its child becomes a record, or work', async () => {
  const child = { id: 'rs-child', ...edge('rs-child', 'rs-task') };
  const { startable, put } = await ledgerOf('embedded', () => [{ id: 'rs-task' }, child]);
  await put([{ ...child, labels: ['gt:message'] }]);
  expect(startable()).toEqual(['task']);
  await put([child]);
  expect(startable()).toEqual(['child']);
});

test('a hold at the top of a deep family reaches the bottom, and is lifted', async () => {
  const chain = Array.from({ length: 10_000 }, (_, n) => ({
    id: `rs-${n}`,
    ...(n === 0 ? edge('rs-0', 'rs-first', 'blocks') : edge(`rs-${n}`, `rs-${n - 1}`)),
  }));
  const { startable, client } = await ledgerOf('embedded', () => [{ id: 'rs-first' }, ...chain]);
  expect(startable()).toEqual(['first']);
  await client.close({ id: 'rs-first' });
  expect(startable()).toEqual(['9999']);
});

test("a ledger that 0.1.0 stored is judged by today's rules when it is opened", async () => {
  const project = createProject();
  cpSync(join(import.meta.dirname, '../releases/0.1.0/state'), project.stateDir, { recursive: true });
  // As 0.1.0 stored an open decision under a task: offered, ready, and making a parent of the task.
  const db = new Database(join(project.stateDir, 'ledger.db'));
  for (const bead of seedRecords([
    { id: 'rs-task' },
    { id: 'rs-adr', issue_type: 'decision', parent: 'rs-task' },
  ]))
    db.run(
      `INSERT INTO beads (id, seq, changed_at, status, state, priority, created_at, assignee, labels, offered, doc)
       VALUES (?, 0, 0, 'open', 'ready', 2, 0, '', '[]', 1, ?)`,
      bead.id,
      JSON.stringify(bead),
    );
  db.exec(`INSERT INTO edges VALUES ('rs-adr', 'rs-task', 'parent-child', 0);
    UPDATE beads SET family = 'open' WHERE id = 'rs-task'`);
  db.close();
  expect(await project.json(['why', 'rs-adr'])).toMatchObject({ code: 'not-work' });
  expect(await project.json(['ready'])).toMatchObject([{ id: 'rs-task' }]);
});
