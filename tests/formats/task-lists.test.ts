import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parsePlan } from '../../cli/formats/plan.ts';
import { createProject, onBothLedgers } from '../support/project.ts';

const first = (title: string) => title.replace(/^Task /, '').replace(/[.:]? .*/, '');

/** Each task by its number, with those that it waits for, as in "T3<T1,T2". */
function read(text: string, path?: string) {
  const items = parsePlan(text, 'p', path);
  const names = new Map(items.map(({ key, title }) => [key, first(title)]));
  const order = items.map(({ key, dependsOn }) =>
    [names.get(key), dependsOn.map((other) => names.get(other)).join()].filter(Boolean).join('<'),
  );
  return { items, order: order.join(' '), notes: items.flatMap(({ notes = [] }) => notes) };
}

const SPEC_KIT = `# Tasks: Bakery

**Prerequisites**: plan.md, spec.md

## Phase 1: Setup
- [ ] T1 Start the project (dependencies: oven, flour)

## Phase 2: Foundational
- [ ] T2 [P] Add the database
- [ ] T3 [P] Add logging

## Phase 3: User Story 1 - Ordering (Priority: P1) first release
### Tests for User Story 1
- [ ] T4 [P] [US1] Test an order
### Implementation
- [ ] T5 [P] [US1] Take an order

## Phase 4: User Story 2 - Refunds (Priority: P7)
- [ ] T6 [US2] Refund an order

## Final Phase: Polish
- [ ] T7 Write the manual

## Dependencies

`;
const IN_TURN = 'T1 T2<T1 T3<T1 T4<T2,T3 T5<T4 T6<T5 T7<T6';
const SIDE_BY_SIDE = 'T1 T2<T1 T3<T1 T4<T2,T3 T5<T4 T6<T2,T3 T7<T5,T6';

test("spec-kit's tasks run in turn, and neighbours with [P] together", () => {
  const { order, notes, items } = read(SPEC_KIT, 'specs/001/tasks.md');
  expect({ order, notes }).toEqual({ order: IN_TURN, notes: [] });
  expect(items.map(({ priority }) => priority).slice(2, 6)).toEqual([undefined, 1, 1, 4]);
  expect(items[4]?.description).toMatch(
    /Ordering first release > Implementation\n\nFrom specs\/001\/tasks.md/,
  );
});

test.each([
  '- **User Story 2 (P2)**: Can start after Foundational (Phase 2) - may use US1 but is testable alone',
  '- **Foundational (Phase 2)**: Depends on Setup - BLOCKS all user stories',
  '- **User Stories (Phases 3–4)**: All depend on Phase 2 (needs the database)',
  '- **US2**: No dependencies\n- **Polish**: Depends on all user stories',
  '- US2 (P2): Can proceed independently after Foundational',
  '- US2: Depends on Phase 2; it doesn’t depend on US1',
  '**Phase 4:**\n- Depends on: Phase 2',
  'Once Phase 2 completes, US1 and US2 can run in parallel.',
  '| Story | Depends on |\n| --- | --- |\n| US2 | Foundational |',
])('stories run side by side after %j', (section) => {
  expect(read(SPEC_KIT + section)).toMatchObject({ order: SIDE_BY_SIDE, notes: [] });
});

test.each([
  '- **US2**: Depends on Phase 2 and the new till',
  '- **US2**: After Phase 2. It reuses the screens of US1',
  '- **US2**: Depends on Phase 9',
  '```\nPhase 2\n ├─ US1\n └─ US2\n```\n- Foundational blocks all user stories',
  '- Models before services',
  '- T6 → T4',
  '- US1 after US2\n- US2 after US1',
])('the list keeps its order, and the line is named, after %j', (section) => {
  expect(read(SPEC_KIT + section)).toMatchObject({
    order: IN_TURN,
    notes: [expect.stringMatching(/^Line 26: .*the order of the list holds/)],
  });
});

test.each([
  ['- [ ] T003 [P] c (depends on T001)', 'T003<T001'],
  ['- [ ] T003 [P] c, after T001-T002 pass', 'T003<T001,T002'],
  ['- [ ] T003 [P] c\n  - _Depends: 1, 2_', 'T003<T001,T002'],
  ['- [ ] T003 [P] c\n  - **Blocked by**: T002 (the schema)', 'T003<T002'],
  ['- [ ] T003 [P] c\n## Order of work\n- T001 and T002 must finish before T003', 'T003<T001,T002'],
  ['- [ ] T003 [P] c\n## Parallel examples\n- T002-T003 must be sequential', 'T003<T002'],
  ['- [ ] T003 [P] c\n## Dependencies\n- T002 depends on nothing, and T003 on T001', 'T003<T001'],
  ['- [ ] T003 [P] c\n## Dependencies\n- T003 on T001 and T002;', 'T003<T001,T002'],
  ['- [ ] T003 [P] The build requires 3.11', 'T003'],
  ['- [ ] T003 [P] Retry after 1.5 seconds; the colour depends on the state\n  - id: UUID', 'T003'],
])('reads the dependency in %j', (rest, last) => {
  const text = `## Work\n- [ ] T001 [P] a\n- [ ] T002 [P] b\n${rest}`;
  expect(read(text)).toMatchObject({ order: `T001 T002 ${last}`, notes: [] });
});

test.each([
  '(depends on T099)',
  '(depends on the designer)',
  '(blocked on the licence)',
  '\n  - Dependencies: the new API',
  '(after: T1, legal advice)',
])('names the line of a task whose %j means nothing in the plan', (rest) => {
  const line = rest.includes('\n') ? 3 : 2;
  expect(read(`- [ ] T1 a\n- [ ] T2 b ${rest}`).notes).toEqual([
    expect.stringContaining(`Line ${line}: could not match`),
  ]);
});

test('a task may wait for a later one, or for a bead', () => {
  const { order, items } = read(
    '- [ ] T1 a\n- [ ] T2 b (depends on T3)\n- [ ] T3 c (after: rs-9x)\n- [ ] T4 d',
  );
  expect(order).toBe('T1 T3<T1 T2<T3 T4<T2');
  expect(items[1]?.dependsOnBeads).toEqual(['rs-9x']);
});

test('the second half of a sentence is not taken for a prerequisite', () => {
  const tasks = '## Work\n- [ ] T1 [P] a\n- [ ] T2 [P] b\n- [ ] T3 [P] c\n- [ ] T4 [P] d\n';
  expect(read(`${tasks}## Dependencies\n- T3 depends on T1, and T4 on T2`)).toMatchObject({
    order: 'T1 T2 T3<T1 T4<T2',
    notes: [],
  });
});

test('a bare number after "after" is a task where the sentence treats it as one', () => {
  expect(read('- [ ] 1.1 (P) a\n- [ ] 1.2 (P) Start only after 1.1 is merged').order).toBe('1.1 1.2<1.1');
  expect(read('- [ ] 1.1 Publish after 1.2 passes\n- [ ] 1.2 b').notes).toEqual([
    expect.stringMatching(/^Line 1: /),
  ]);
});

test('the tasks under a heading such as "Wave 1" run together if the plan says so', () => {
  const waves = '## Wave 1\n- [ ] 1. a\n- [ ] 2. b\n## Wave 2\n- [ ] 3. c\n- [ ] 4. d';
  expect(read(waves).order).toBe('1 2<1 3<2 4<3');
  expect(read(`Everything in one wave can run in parallel.\n${waves}`).order).toBe('1 2 3<1,2 4<1,2');
});

test.each(['[ ] Task 1.1:', '[ ] 1.1', '- [ ] 1.1'])(
  'a heading that starts with %j is a task, and the same one once ticked',
  (start) => {
    const text = `## 1. Store\n### ${start} a\nProse.\n### ${start.replace('1.1', '1.2')} b`;
    const [before, after] = [read(text), read(text.replace('[ ]', '[x]'))];
    expect(before.order).toBe('1.1 1.2<1.1');
    expect(after.items).toMatchObject(before.items.map(({ key }, at) => ({ key, done: at === 0 })));
  },
);

test('a done task does not break the chain', () => {
  expect(read('- [ ] 1.1 a\n- [x] 1.2 b\n- [ ] ~~1.3 c~~\n- [ ] 1.4 d').order).toBe('1.1 1.2 ~~1.3 1.4<1.1');
});

const KIRO = `- [ ] 1. Store
- [ ] 1.1 Schema
  - _Requirements: 2.1_
- [ ]* 1.2 Test the schema
- [-] 2. Serve
  - [ ]* 2.1 Test the routes
- [ ] 3. Checkpoint
`;

test("Kiro's subtasks come before their task, indented or not, and nothing waits for an optional one", () => {
  const { order, items, notes } = read(KIRO);
  expect(order).toBe('1.1 1<1.1 1.2<1.1 2<1 2.1<2 3<2');
  expect(items[2]).toMatchObject({ title: '1.2 Test the schema', priority: 4 });
  expect(notes).toEqual([expect.stringMatching(/^Line 5: \[-\] counts as not done/)]);
});

test('no-break spaces, as a web page has them, change nothing', () => {
  for (const text of [SPEC_KIT, KIRO])
    expect(read(text.replaceAll(' ', '\u00A0')).order).toBe(read(text).order);
});

test("Kiro's waves replace the order of the list", () => {
  const waves = JSON.stringify({ waves: [{ tasks: ['1.1', '2.1'] }, { tasks: ['1.2'] }] }, null, 2);
  const text = `## Tasks\n- [ ] 1.1 a\n- [ ] 1.2 b\n- [ ] 2.1 c\n- [ ] 3. d\n## Task Dependency Graph\n~~~json\n${waves}\n~~~`;
  expect(read(text)).toMatchObject({ order: '1.1 2.1 1.2<1.1,2.1 3<1.2', notes: [] });
});

test('a heading may be the task, and checkboxes without numbers are steps or checklists', () => {
  const { order, items, notes } = read(
    '# Plan\n### Task 1: a\n- [x] step\n### Task 2: b\n- [x] step\n- [ ] other step\n### Task 3: c\nProse.\n## Done when\n- [ ] It works',
  );
  expect(order).toBe('1 2 3<2');
  expect(items.map(({ done }) => done)).toEqual([true, false, false]);
  expect(items[1]?.description).toContain('- [ ] other step');
  expect(notes).toEqual([expect.stringMatching(/^Line 10: .*make no beads/)]);
});

test('a heading with the number of a checkbox gives its details, and another repeat is reported', () => {
  const { order, items, notes } = read(
    '- [ ] T1 a\n- [ ] T2 b\n- [ ] T2 c\n## Details\n### T1: a\nUse the old parser.',
  );
  expect(order).toBe('T1 T2<T1 T2<T2');
  expect(items[0]?.description).toContain('Use the old parser.');
  expect(notes).toEqual(['Line 3: line 2 has the same task number; each makes a bead.']);
});

test('stories of one number differ by their prefix', () => {
  const phases = ['AUTH-US1', 'CART-US1', 'CART-US2'].map(
    (story, n) => `## Phase ${n}: ${story}\n- [ ] T${n} x\n`,
  );
  expect(read(`${phases.join('')}## Dependencies\n- CART-US2: Depends on AUTH-US1`)).toMatchObject({
    order: 'T0 T1<T0 T2<T0',
    notes: [],
  });
});

test('the path or an Order line decides for a list without numbers, and against one with them', () => {
  const bare = '- [ ] a\n- [ ] b\n- [ ] a';
  expect(read(bare, 'openspec/changes/x/tasks.md').order).toBe('a b<a a<b');
  expect(read(`Order: listed\n\n${bare}`).order).toBe('a b<a a<b');
  expect(read('Order: any\n\n- [ ] 1.1 a\n- [ ] 1.2 b').order).toBe('1.1 1.2');
});

test('a task too long for a title is whole in the description', () => {
  const long = `T1 ${'é'.repeat(400)}`;
  const [item] = parsePlan(`- [ ] ${long}`, 'p');
  expect(Buffer.byteLength(item!.title)).toBeLessThanOrEqual(500);
  expect(item!.description).toBe(long);
});

test('any mix of tasks and statements gives an order in which no stated dependency is lost in silence', async () => {
  const number = fc.integer({ min: 1, max: 8 });
  const task = fc.record({
    mark: fc.constantFrom('[ ]', '[ ]', '[x]', '[ ]*'),
    parallel: fc.boolean(),
    phase: fc.boolean(),
    after: fc.option(number, { freq: 2 }),
  });
  await fc.assert(
    fc.property(fc.array(task, { minLength: 1, maxLength: 8 }), (tasks) => {
      const lines = tasks.map(
        ({ mark, parallel, phase, after }, at) =>
          `${phase ? `## Phase ${at}` : ''}\n- ${mark} T${at + 1} ${parallel ? '[P]' : ''} x ${after && after !== at + 1 ? `(depends on T${after})` : ''}`,
      );
      const { items, notes } = read(lines.join('\n'));
      const keys = items.map(({ key }) => key);
      expect(items).toHaveLength(tasks.length);
      items.forEach(({ title, dependsOn, line, done }, at) => {
        expect(keys.slice(0, at)).toEqual(expect.arrayContaining(dependsOn));
        const named = /on (T\d)/.exec(title)?.[1];
        const linked = items.some((other) => first(other.title) === named && dependsOn.includes(other.key));
        if (named && !linked && !done) expect(notes.join()).toContain(`Line ${line}:`);
      });
    }),
    { seed: 1, numRuns: 200 },
  );
});

onBothLedgers('rouse plan on a task list', (kind) => {
  test('starts with the first task, prints its notes, and follows the file as it is ticked', async () => {
    const project = createProject(kind);
    const plan = (text: string) => project.run(['plan', project.write('specs/001/tasks.md', text)]);
    const ready = async () =>
      (await project.json(['ready'])).map(({ title }: { title: string }) => first(title)).sort();
    const text = `${SPEC_KIT}- Models before services`;
    expect((await plan(text)).stderr).toMatch(/Line 26: could not match.*\nAdded 7 beads/);
    expect(await ready()).toEqual(['T1']);
    expect((await plan(text.replace('[ ] T1', '[X] T1'))).stderr).toContain('Added 0 beads');
    expect(await ready()).toEqual(['T2', 'T3']);
  });
});
