import { readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parsePlan } from '../../cli/formats/plan.ts';
import { RouseError } from '../../shared/support/errors.ts';

const docs = readFileSync(new URL('../../docs/plans.md', import.meta.url), 'utf8');
const example = /```markdown\n(.*?)```/s.exec(docs)?.[1] ?? '';

/** Each title, in the order given, with the titles that it waits for. */
function graph(text: string): [string, string[]][] {
  const items = parsePlan(text, 'p');
  const titles = new Map(items.map(({ key, title }) => [key, title]));
  return items.map(({ title, dependsOn }) => [title, dependsOn.map((key) => titles.get(key) ?? key)]);
}

test('reads the documented example', () => {
  const items = parsePlan(example, 'p');
  const [choose, schema, serve] = items.map(({ key }) => key);
  expect(items).toMatchObject([
    { title: '01-01: Choose a database', line: 5, done: true, labels: ['dev'], dependsOn: [] },
    {
      title: '01-02: Write the schema',
      description:
        'Further lines become the description.\n\nGoal of Phase 1: Storage: Orders survive a restart',
      priority: 1,
      dependsOn: [choose],
    },
    { title: 'Serve the orders', description: '', labels: ['dev', 'backend'], dependsOn: [choose, schema] },
    { labels: ['qa'], done: false, dependsOn: [serve, choose, schema], dependsOnBeads: [] },
  ]);
});

test.each([
  (text: string) => `\uFEFF${text.replaceAll('\n', '\r\n')}`,
  (text: string) => text.replaceAll('- [', '* [').replace('[x]', '[X]'),
  (text: string) => text.replaceAll('- [', '-\t[').replaceAll('] ', ']\t').replaceAll('\n', '  \n'),
  (text: string) => text.replaceAll('labels:', 'Labels:').replace('on:** Phase', 'On**: PHASE'),
  (text: string) => text.replaceAll('; ', ', ').replace('schema)\n\n', 'schema)\n---\n'),
])('other way %# of typing the example reads the same', (retype) => {
  expect(parsePlan(retype(example), 'p')).toEqual(parsePlan(example, 'p'));
});

test('an item waits for those nested in it, which inherit its annotations', () => {
  const text = '- [ ] Ship (labels: dev)\n  - a note\n  - [ ] Café 🚀\n\t- Priority: P0\n';
  expect(graph(text)).toEqual([
    ['Café 🚀', []],
    ['Ship', ['Café 🚀']],
  ]);
  expect(parsePlan(text, 'p')).toMatchObject([{ labels: ['dev'], priority: 0 }, { description: '- a note' }]);
});

test('a phase with no items passes its dependencies on', () => {
  const text = [
    '### Phase 1: A\n**Depends on:** Nothing (first phase)\n**Plans:**\n- [ ] a',
    '### Phase 1.1: B [INSERTED]\n**Depends on:** Phase 1 (tables, indexes)',
    '### Phase 2: C\n**Depends on:** Phase 1.1 and Salt, pepper\n- [ ] c',
    '### Salt\n### pepper',
  ].join('\n\n');
  expect(graph(text).at(-1)).toEqual(['c', ['a']]);
});

test('fences, comments, links and front matter make no items', () => {
  const text =
    '---\nid: a b\n---\n```\n- [ ] no\n```\n<!--\n- [ ] no\n-->\n- [x](url)\n\n1. [ ] yes (really)';
  expect(graph(text)).toEqual([['yes (really)', []]]);
});

test.each([
  ['- [ ] a (after: b)\n- [ ] b (after: a)', /line 1: .*cycle: "a" \(line 1\) waits for "b" \(line 2\)/],
  ['# A (after: B)\n# B (after: A)\n# C (after: A)\n- [ ] c', /cycle/],
  ['- [ ] a\n- [ ] A', /line 2: line 1 has the same title/],
  ['# X\n- [ ] a\n# Y\n- [ ] a\n- [ ] b (after: a)', /line 5: .*line 2 or line 4/],
  ['- [ ] a (after: Phase 9)', /line 1: "Phase 9" is no item/],
  ['- [ ] a (priority: high)', /line 1: priority must be/],
  ['- [ ] a (lables: dev)', /line 1: expected labels/],
  ['- [ ] a (labels: dev) now', /line 1: .*end of the line/],
  ['- [ ] a (labels: dev qa)', /line 1: put commas/],
  ['- [ ] a\n- [ ]', /line 2: the title is empty/],
  ['- [ ] a\n- [] b', /line 2: a checkbox is/],
  ['- [ ] a\n-[ ] b', /line 2: Markdown does not read/],
  ['# A\n\n    - [ ] a', /line 3: .*indent it less/],
  ['<details>\n- [ ] a', /line 2: .*blank line/],
  ['- [ ] a\n```\n- [ ] b\n', /line 3: .*close the code fence on line 2/],
  [`${'- '.repeat(200)}[ ] a`, /line 1: .*nested more than 16/],
  ['# Only prose', /no checklist items/],
])('refuses %j', (text, message) => {
  expect(() => parsePlan(text, 'p')).toThrow(message);
});

test('a chain as long as the limit is ordered', () => {
  const lines = Array.from({ length: 10_000 }, (_, index) => `- [ ] a${index} (after: a${index + 1})`);
  expect(parsePlan(lines.join('\n'), 'p')[0]).toMatchObject({ title: 'a9999', dependsOnBeads: ['a10000'] });
});

test('keys survive adding, reordering, renumbering, ticking and annotating; dependencies come first', async () => {
  const keys = parsePlan('# P\n- [ ] t0\n- [ ] t1\n- [ ] t2', 'p').map(({ key }) => key);
  await fc.assert(
    fc.property(fc.shuffledSubarray([0, 1, 2, 3, 4], { minLength: 5 }), fc.boolean(), (order, done) => {
      const lines = order.map(
        (n, at) => `- [${done ? 'x' : ' '}] 01-0${at}: t${n} (id: n${n}; after: ${n ? `n${n - 1}` : 'none'})`,
      );
      const items = parsePlan(`# ✅ P (labels: dev)\n${lines.join('\n')}`, 'p');
      expect(items.slice(0, 3).map(({ key }) => key)).toEqual(keys);
    }),
    { seed: 1 },
  );
});

test('any text gives an ordered plan or a message', async () => {
  const unit = fc.constantFrom(
    '\n- [ ] a',
    '\n  - [x] b',
    '\n# ',
    ' (after: ',
    ')',
    'a',
    'b',
    '\n',
    '```',
    '> ',
    '\t',
  );
  await fc.assert(
    fc.property(fc.string({ unit, maxLength: 12 }), (text) => {
      let items;
      try {
        items = parsePlan(text, 'p');
      } catch (error) {
        return error instanceof RouseError;
      }
      const keys = items.map(({ key }) => key);
      return items.every(({ dependsOn }, at) => dependsOn.every((key) => keys.slice(0, at).includes(key)));
    }),
    { seed: 1, numRuns: 1000 },
  );
});
