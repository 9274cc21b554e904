import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ViewEditor } from '../../services/ledger/backends/view-editor.ts';
import type { Bead } from '../../shared/domain/bead.ts';
import { statusOf } from '../../shared/reports/status.ts';
import { openStore } from '../../shared/store/store.ts';
import type { Filter } from '../../shared/store/view/view.ts';

function openView() {
  const store = openStore(undefined, { kind: 'embedded', dir: '', file: 'ledger.db' });
  const whole = (bead: Partial<Bead>) =>
    ({
      status: 'open',
      priority: 2,
      issue_type: 'task',
      created_at: '2026-01-01T00:00:00Z',
      ...bead,
    }) as Bead;
  return {
    store,
    put: (...beads: Partial<Bead>[]) =>
      ViewEditor.edit(store.view, (editor) => beads.forEach((bead) => editor.put(whole(bead)))),
    find: (filter: Filter) => store.view.list(filter).map(({ bead }) => bead.id),
  };
}

test.each([
  ['überweisung', ['rs-a1']],
  ['UBERWEISUNG ', ['rs-a1']],
  ['U\u0308berweisung', ['rs-a1']],
  [' prufen   die ', ['rs-a1']],
  ['weisung prü', ['rs-a1']],
  ['strasse lodz', ['rs-b2']],
  ['rs-b', ['rs-b2']],
  ['B2', ['rs-b2']],
  ['検索', ['rs-c3']],
  ['"100%" OR', ['rs-c3']],
  ['_*', []],
  ['prüfen straße', []],
  ['\0 ', ['rs-c3', 'rs-b2', 'rs-a1']],
])('a search for %j finds %j', (search, ids) => {
  const { put, find } = openView();
  put(
    { id: 'rs-a1', title: 'Die Überweisung prüfen' },
    { id: 'rs-b2', title: 'Straße in Łódź' },
    { id: 'rs-c3', title: '全文検索を直す: "100%" or NEAR(' },
  );
  expect([find({ search }), find({ search, state: 'ready' }).reverse()]).toEqual([ids, ids]);
});

test('after any edits and removals, the index finds what reading every bead would', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'abAB "-'), maxLength: 8 });
  const id = fc.constantFrom('x-1', 'x-2', 'x-3');
  const change = fc.record({ id, title: fc.option(text), labels: fc.subarray(['dev', 'DEV', 'qa']) });
  const edits = fc.array(fc.array(change, { maxLength: 4 }), { maxLength: 5 });
  const check = fc.property(edits, text, (all, search) => {
    const { store, put, find } = openView();
    for (const changes of all)
      ViewEditor.edit(store.view, (editor) => {
        for (const { title, ...bead } of changes)
          if (title === null) editor.remove(bead.id);
          else
            editor.put({ ...bead, title, status: 'open', priority: 2, issue_type: 'task', created_at: '' });
      });
    put({ id: 'x-4', title: search });
    const beads = store.view.list().map(({ bead }) => bead);
    const words = search.toLowerCase().split(' ');
    const holding = beads.filter((bead) =>
      words.every((word) => `${bead.id} ${bead.title}`.toLowerCase().includes(word)),
    );
    expect(find({ search })).toEqual(holding.map((bead) => bead.id));
    const labelled = beads.filter(({ labels = [] }) => labels.some((label) => /dev/i.test(label)));
    expect(find({ label: 'Dev' })).toEqual(labelled.map((bead) => bead.id));
    store.db.close();
  });
  await fc.assert(check, { seed: 1, numRuns: 150 });
});

test('common and rare words and labels give the same pages, in the order of the list', () => {
  const { put, find } = openView();
  const beads = Array.from({ length: 2500 }, (_, n) => ({
    id: `rs-${n}`,
    title: n % 500 ? 'common' : 'common seldom',
    labels: [n % 500 ? 'dev' : 'qa'],
    priority: n % 3,
  }));
  put(...beads);
  expect(find({ search: 'common', limit: 2, offset: 1 })).toEqual(['rs-2498', 'rs-2497']);
  expect(find({ search: 'common', label: 'dev', state: 'ready', limit: 2 })).toEqual(['rs-3', 'rs-6']);
  const rare = ['rs-0', 'rs-1500', 'rs-1000', 'rs-500', 'rs-2000'];
  expect(find({ search: 'seldom', state: 'ready' })).toEqual(rare);
  expect(find({ search: 'common', label: 'qa', state: 'ready' })).toEqual(rare);
  expect(find({ search: 'seldom', label: 'dev' })).toEqual([]);
});

test(`a label's count agrees with its list, however it is spelled`, () => {
  const { store, put, find } = openView();
  const spellings = [['prüfung'], ['prüfung'], ['PRÜFUNG'], ['Prüfung', 'prüfung'], ['__proto__']];
  put(...spellings.map((labels, n) => ({ id: `rs-${n}`, title: 'Work', labels })));
  const { labels } = statusOf(store, undefined);
  expect(Object.keys(labels).sort()).toEqual(['__proto__', 'prüfung']);
  expect([labels.prüfung?.ready, find({ label: 'PRÜFUNG', state: 'ready' }).length]).toEqual([4, 4]);
});
