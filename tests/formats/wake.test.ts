import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatWakes, parseWake } from '../../cli/formats/wake.ts';
import type { Bead } from '../../shared/domain/bead.ts';

const bead = (id: string, ...labels: string[]) => ({ id, labels }) as Bead;
const beads = [
  bead('b'),
  bead('z', 'qa', 'dev'),
  bead('a', 'dev'),
  bead('c', 'Ops'),
  bead('d', 'équipe:a/b'),
];

test('labels are alphabetical, ids keep their order, and unlabelled beads come last', () => {
  expect(formatWakes(beads, { compound: false })).toEqual([
    'WAKE dev z a',
    'WAKE équipe:a/b d',
    'WAKE Ops c',
    'WAKE qa z',
    'WAKE eng-mgr b',
  ]);
  expect(formatWakes([], { compound: false })).toEqual([]);
});

test('a compound line joins the sorted labels', () => {
  expect(formatWakes(beads.slice(1, 3), { compound: true })).toEqual(['WAKE dev a', 'WAKE dev-qa z']);
});

test.each(['', 'WAKE', 'WAKE-ish dev x', 'SLEEP dev x', 'wake dev x'])('ignores %j', (line) => {
  expect(parseWake(line)).toBeUndefined();
});

test('tabs, a byte order mark and a bare percent sign are read as meant', () => {
  expect(parseWake('\uFEFF WAKE\t50%  a\tb%ff\r')).toEqual({ label: '50%', ids: ['a', 'b%ff'] });
});

test('any label and id survive a line', async () => {
  const word = fc.string({ minLength: 1, unit: fc.constantFrom(...'%20aF \t\n\u00a0\u2028\u0085é🚀"') });
  await fc.assert(
    fc.property(word, word, (label, id) => {
      const [line = ''] = formatWakes([bead(id, label)], { compound: false });
      expect(line.split(/\s/)).toHaveLength(3);
      expect(parseWake(line)).toEqual({ label, ids: [id] });
    }),
    { seed: 1, numRuns: 500 },
  );
});
