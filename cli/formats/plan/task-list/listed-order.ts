// In a task list each task also waits for those before it. A set of tasks is a bigint here, with a bit for each task:
// as lists, the sets of a long plan would take quadratic time.
import { checkEdgeCount } from '../dependencies.ts';
import type { Entry, Outline, Prerequisite } from '../entry.ts';
import type { Waits } from './waits.ts';

/** spec-kit's `[P]`, and the `(P)` of some Kiro templates. */
const PARALLEL = /\[P\]|\(P\)/;

function highestBit(set: bigint): number {
  const digits = set.toString(32);
  return (digits.length - 1) * 5 + 31 - Math.clz32(parseInt(digits.charAt(0), 32));
}

/** For each entry, the tasks that its place in the list makes it wait for. */
function listedBefore(root: Entry, waits: Waits, bitOf: (entry: Entry) => bigint): Map<Entry, bigint> {
  const before = new Map<Entry, bigint>();
  /** Returns the tasks in `parent` that later ones wait for. */
  const visit = (parent: Entry, inherited: bigint): bigint => {
    before.set(parent, inherited);
    let [earlier, beforeGroup, groundwork, inGroup] = [0n, 0n, 0n, false];
    for (const child of parent.children) {
      const parallel = waits.parallelWaves.has(parent) || PARALLEL.test(child.title);
      if (!(parallel && inGroup)) beforeGroup = earlier;
      inGroup = parallel;
      const isStory = waits.stories.has(child);
      // A story that "depends on nothing" still needs the phases that set the project up.
      const siblings = !waits.isReleased(child) ? beforeGroup : isStory ? groundwork : 0n;
      const tasks = visit(child, waits.inWaves.has(child) ? 0n : inherited | siblings);
      earlier |= tasks;
      if (!isStory) groundwork |= tasks;
    }
    return parent.optional ? 0n : earlier | bitOf(parent);
  };
  visit(root, 0n);
  return before;
}

/**
 * Adds the order of the list to the stated one, which wins where they disagree. A dependency that follows from the
 * others is left out, unless the task names it.
 */
export function addListedOrder(
  stated: Map<Entry, Prerequisite[]>,
  waits: Waits,
  { root, source }: Outline,
): Map<Entry, Prerequisite[]> {
  const items = [...stated.keys()];
  const bits = new Map(items.map((item, index) => [item, item.done ? 0n : 1n << BigInt(index)]));
  const bitOf = (entry: Prerequisite): bigint => (typeof entry === 'string' ? 0n : (bits.get(entry) ?? 0n));
  const before = listedBefore(root, waits, bitOf);
  /** Each unfinished task with all that it waits for, however indirectly. */
  const implied = new Map<Prerequisite, bigint>();
  const ordered = new Map<Entry, Prerequisite[]>();
  let edges = 0;

  for (const [index, item] of items.entries()) {
    const prerequisites = stated.get(item) ?? [];
    const kept = prerequisites.filter(
      (other) => typeof other === 'string' || item.waitsFor.has(other) || other.parent === item,
    );
    ordered.set(item, kept);
    if (item.done) continue;
    let covered = kept.reduce((all, other) => all | (implied.get(other) ?? 0n), 0n);
    const placed = (before.get(item) ?? 0n) & ((1n << BigInt(index)) - 1n);
    const wanted = prerequisites.reduce((all, other) => all | bitOf(other), placed);
    for (let left = wanted & ~covered; left > 0n; left &= ~covered) {
      const latest = items[highestBit(left)] as Entry;
      checkEdgeCount(++edges, source, item.line);
      kept.push(latest);
      covered |= implied.get(latest) as bigint;
    }
    kept.sort(
      (a, b) => (typeof a === 'string' ? Infinity : a.line) - (typeof b === 'string' ? Infinity : b.line),
    );
    implied.set(item, covered | bitOf(item));
  }
  return ordered;
}
