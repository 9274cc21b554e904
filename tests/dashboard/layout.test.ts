import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { framesOf } from '../../services/api/dashboard/graph/frames.ts';
import { groupsOf } from '../../services/api/dashboard/graph/groups.ts';
import { layoutOf } from '../../services/api/dashboard/graph/layout.ts';
import { orderOfBeads } from '../../services/api/dashboard/graph/order.ts';

const idsUpTo = (count: number) => Array.from({ length: count }, (_, n) => `b${n}`);
const edge = (from: number, to: number, type = 'blocks') => ({ id: `b${from}`, dependsOn: `b${to}`, type });
const pairs = fc.array(fc.tuple(fc.nat(29), fc.nat(29)), { maxLength: 60 });
const SEEDED = { seed: 19, numRuns: 200 };

function tilesOf(count: number, edges: ReturnType<typeof edge>[], width: number) {
  const { frames } = layoutOf(framesOf(orderOfBeads(idsUpTo(count), edges)), width, 64);
  return frames.flatMap(({ box: frame, tiles }) =>
    tiles.map(({ id, box }) => ({ ...box, id, left: frame.left + box.left, top: frame.top + box.top })),
  );
}

test('every bead gets a place of its own inside the page, whatever the edges, cycles included', async () => {
  const types = ['blocks', 'parent-child', 'discovered-from', 'related'];
  await fc.assert(
    fc.property(pairs, fc.integer({ min: 320, max: 1400 }), (links, width) => {
      const tiles = tilesOf(
        30,
        links.map(([from, to], n) => edge(from, to, types[n % 4])),
        width,
      );
      expect(tiles.map(({ id }) => id).sort()).toEqual(idsUpTo(30).sort());
      expect(tiles.filter((a) => a.left < 0 || a.left + a.width > width || a.width < 120)).toEqual([]);
      const covered = tiles.filter((a) =>
        tiles.some(
          (b) => a !== b && Math.abs(a.left - b.left) < a.width && Math.abs(a.top - b.top) < a.height,
        ),
      );
      expect(covered).toEqual([]);
    }),
    SEEDED,
  );
});

test('the arrows and frames say just what the dependencies say', async () => {
  const closure = (links: string[][]) => {
    const reached = new Set(links.map(String));
    for (const link of reached) {
      const [from, to] = link.split(',');
      for (const [next, onward] of links) if (next === to) reached.add(`${from},${onward}`);
    }
    return [...reached].sort();
  };
  await fc.assert(
    fc.property(pairs, (links) => {
      const edges = links.filter(([a, b]) => a !== b).map(([a, b]) => edge(Math.max(a, b), Math.min(a, b)));
      const frames = framesOf(orderOfBeads(idsUpTo(30).reverse(), edges));
      const drawn = frames.flatMap(({ ids, leading, before }) => [
        ...ids.flatMap((id, n) => (leading.has(id) ? [[id, ids[n + 1]!]] : [])),
        ...before.flatMap((key) =>
          frames.find((frame) => frame.key === key)!.ids.flatMap((a) => ids.map((b) => [a, b])),
        ),
      ]);
      expect(closure(drawn)).toEqual(closure(edges.map(({ id, dependsOn }) => [dependsOn, id])));
    }),
    SEEDED,
  );
});

test(`a child comes before its parent, and after its parent's blockers`, () => {
  const order = orderOfBeads(idsUpTo(3), [edge(1, 0, 'parent-child'), edge(0, 2)]);
  expect([...order]).toEqual([
    ['b2', []],
    ['b1', ['b2']],
    ['b0', ['b1']],
  ]);
});

test('a chain wraps like text, and one of 10,000 makes twenty groups', () => {
  const chain = (count: number) => Array.from({ length: count - 1 }, (_, n) => edge(n + 1, n));
  expect(new Set(tilesOf(30, chain(30), 1100).map(({ top }) => top)).size).toBe(5);
  const groups = groupsOf(orderOfBeads(idsUpTo(10_000).reverse(), chain(10_000)), []);
  expect(groups.map(({ ids }) => ids.length)).toEqual(Array(20).fill(500));
});
