import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseImport } from '../../services/ledger/jsonl/import-file.ts';
import { formatJsonl, parseJsonl } from '../../services/ledger/jsonl/jsonl.ts';

const created_at = '2026-01-31T09:00:00.123456789-08:00';
const line = (fields: object) => JSON.stringify({ id: 'b-2', title: 'Two', ...fields });

test('reads an export, filling in only what is absent', () => {
  const text = [
    '\uFEFF{"_schema":"beads-jsonl/1"}',
    line({ _type: 'issue', id: 'b-1', priority: 0, status: 'hooked', created_at, assignee: null, odd: null }),
    ' \t',
    line({ status: 'tombstone' }),
    line({ Status: 'Closed', dependencies: [{ depends_on_id: 'gone' }] }),
    '{"_type":"memory","key":"k","value":"é"}',
  ].join('\r\n');
  expect(parseImport(text, 'f')).toStrictEqual({
    beads: [
      { id: 'b-1', title: 'Two', priority: 0, status: 'hooked', issue_type: 'task', created_at, odd: null },
      {
        id: 'b-2',
        title: 'Two',
        priority: 2,
        status: 'closed',
        issue_type: 'task',
        created_at: expect.stringMatching(/Z$/),
        dependencies: [{ issue_id: 'b-2', depends_on_id: 'gone', type: 'blocks' }],
      },
    ],
    memories: [{ key: 'k', value: 'é' }],
  });
});

test.each([
  ['{"id":', 'one whole JSON object'],
  ['[{}]', 'expected a JSON object'],
  ['<<<<<<< HEAD', 'conflict marker'],
  [line({ id: 'b-1' }), 'already on line 1'],
  [line({ id: 'a b' }), 'id must be'],
  [line({ id: 'a,b' }), 'id must be'],
  [line({ id: '-a' }), 'id must be'],
  [line({ title: null }), 'title is missing'],
  [line({ title: 'é'.repeat(251) }), '502 bytes'],
  [line({ priority: '1' }), 'priority must be'],
  [line({ labels: 'dev' }), 'labels must be'],
  [line({ created_at: '01/02/2026' }), 'created_at must be'],
  [line({ comments: [{ text: 3 }] }), 'text must be'],
  [line({ dependencies: [{ issue_id: 'b-9', depends_on_id: 'b-1' }] }), 'but the bead is b-2'],
  [line({ _type: 'event' }), '_type must be'],
  ['{"_type":"memory","key":"k"}', 'a key and a value'],
  ['{"id":"a","title":"t","n":1767225600123456789}', 'too long to keep exactly'],
  [`{"id":"a","title":"t","n":${'['.repeat(9999)}${']'.repeat(9999)}}`, 'nested more than 64'],
])('names the line and cause of fault %#', (bad, cause) => {
  expect(() => parseImport(`${line({ id: 'b-1' })}\n\n${bad}`, 'f')).toThrow(
    new RegExp(`^f, line 3: .*${cause}`),
  );
});

test('every field survives a round trip', async () => {
  const text = fc.string({ unit: 'binary' });
  const extra = fc.jsonValue({ maxDepth: 3 }).map((value) => JSON.parse(JSON.stringify(value)) as unknown);
  await fc.assert(
    fc.property(
      fc.array(fc.record({ description: text, labels: fc.array(text), extra })),
      text,
      (parts, value) => {
        const base = { title: 't', status: 'open', priority: 1, issue_type: 'convoy', created_at };
        const beads = parts.map((part, index) => ({ id: `b-${index}`, ...base, ...part }));
        const snapshot = { beads, memories: [{ key: 'k', value }] };
        expect(parseJsonl([...formatJsonl(snapshot)].join('\n'), 'f')).toEqual(snapshot);
      },
    ),
    { seed: 1 },
  );
});

test('mends what br writes and what people type', () => {
  const dependencies = [{ depends_on_id: 'b-1', type: 'parent_child', metadata: '{}' }];
  const text = [
    line({ status: ' open ', issue_type: 'Decision', metadata: '{"a":1}', labels: ['dev '], dependencies }),
    line({ id: 'b-3', status: 'In Progress', metadata: '' }),
    line({ id: 'b-4', status: ' In Review', metadata: '{}' }),
  ].join('\n');
  expect(parseImport(text, 'f').beads).toMatchObject([
    {
      status: 'open',
      issue_type: 'decision',
      metadata: { a: 1 },
      labels: ['dev'],
      dependencies: [{ type: 'parent-child' }],
    },
    { status: 'in_progress' },
    { status: 'In Review', metadata: {} },
  ]);
  expect(() => parseImport(line({ metadata: 'words' }), 'f')).toThrow('line 1: metadata must be an object');
});

test.each([
  (list: object[]) => JSON.stringify(list),
  (list: object[]) => `\uFEFF${JSON.stringify(list, null, 2)}\r\n`,
  (list: object[]) => JSON.stringify({ schema_version: 1, data: list }),
  (list: object[]) => JSON.stringify({ issues: list, total: 2 }, null, 2),
])('reads form %# of what --json prints, with its edges', (print) => {
  const shown = {
    id: 'b-2',
    title: 'Two',
    parent: 'b-0',
    dependencies: [{ id: 'b-1', title: 'One', dependency_type: 'blocks' }],
  };
  expect(parseImport(print([{ id: 'b-1', title: 'One' }, shown]), 'f').beads[1]?.dependencies).toEqual([
    { issue_id: 'b-2', depends_on_id: 'b-1', type: 'blocks' },
    { issue_id: 'b-2', depends_on_id: 'b-0', type: 'parent-child' },
  ]);
  expect(() => parseImport(print([shown, { id: 'b-3' }]), 'f')).toThrow('f, entry 2: title is missing');
  expect(() => parseImport(print([shown]).slice(0, -9), 'f')).toThrow('neither one JSON list');
});

test('names the line at which a list stops being JSON', () => {
  const text = `\n[\n${line({})},\n{ "id": "b-3", "priority": NaN }\n]`;
  expect(() => parseImport(text, 'f')).toThrow(/^f, line 4: /);
});
