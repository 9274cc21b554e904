import { lineError, shown } from '../../../shared/support/line-error.ts';
import { entriesIn, lineageOf, type Entry, type Outline, type Prerequisite } from './entry.ts';
import { Names } from './names.ts';

/** A phase after a phase joins every item of one to every item of the other. */
const MAX_EDGES = 250_000;

export function checkEdgeCount(edges: number, source: string, line: number): void {
  if (edges > MAX_EDGES)
    throw lineError(source, line, `the plan has more than ${MAX_EDGES} dependencies; use smaller phases`);
}

/** The items that must be done for the entry to be. */
function itemsIn({ children }: Entry): Entry[] {
  return children.flatMap((child) =>
    child.kind === 'heading' ? itemsIn(child) : child.optional ? [] : [child],
  );
}

class Resolver {
  private readonly stated = new Map<Entry, Set<Prerequisite>>();
  private readonly contents = new Map<Entry, Entry[]>();
  private readonly resolving = new Set<Entry>();
  private edges = 0;

  constructor(
    private readonly names: Names,
    private readonly source: string,
  ) {}

  /** An item waits for what it and all around it state, and for the items nested in it. */
  prerequisitesOf(entry: Entry): Set<Prerequisite> {
    const all = new Set<Prerequisite>(entry.kind === 'item' ? itemsIn(entry) : []);
    for (const outer of lineageOf(entry)) this.addAll(all, this.statedBy(outer), entry.line);
    return all;
  }

  private addAll(target: Set<Prerequisite>, more: Iterable<Prerequisite>, line: number): void {
    for (const prerequisite of more) {
      checkEdgeCount(++this.edges, this.source, line);
      target.add(prerequisite);
    }
  }

  private statedBy(entry: Entry): Set<Prerequisite> {
    const known = this.stated.get(entry);
    if (known) return known;
    if (this.resolving.has(entry)) {
      throw lineError(this.source, entry.line, `dependencies form a cycle through ${shown(entry.title)}`);
    }
    this.resolving.add(entry);
    const all = new Set<Prerequisite>();
    for (const { names, line } of entry.after) {
      for (const target of this.names.resolve(names, line)) this.addAll(all, this.expand(target), line);
    }
    for (const target of entry.waitsFor) this.addAll(all, this.expand(target), entry.line);
    this.stated.set(entry, all);
    return all;
  }

  private expand(target: Prerequisite): Iterable<Prerequisite> {
    if (typeof target === 'string' || target.kind === 'item') return [target];
    const items = this.contents.getOrInsertComputed(target, itemsIn);
    // A phase with no items yet must not break the chain of phases.
    return items.length > 0 ? items : this.prerequisitesOf(target);
  }
}

/** Each item with what it waits for: dependencies first, and otherwise in the order of the file. */
export function orderItems({ root, source }: Outline): Map<Entry, Prerequisite[]> {
  const entries = entriesIn(root);
  const resolver = new Resolver(new Names(entries, source), source);
  const ordered = new Map<Entry, Prerequisite[]>();
  // An explicit stack, since a chain of items can be deeper than the call stack.
  const path: { item: Entry; waitsFor: Prerequisite[]; next: number }[] = [];
  const entered = new Set<Entry>();

  const enter = (item: Entry): void => {
    if (ordered.has(item)) return;
    if (entered.has(item)) {
      const cycle = [
        ...path.slice(path.findIndex((step) => step.item === item)).map((step) => step.item),
        item,
      ];
      const steps = cycle.slice(0, 10).map(({ title, line }) => `${shown(title)} (line ${line})`);
      const more = cycle.length > steps.length ? ', and so on' : '';
      throw lineError(source, item.line, `dependencies form a cycle: ${steps.join(' waits for ')}${more}`);
    }
    entered.add(item);
    path.push({ item, waitsFor: [...resolver.prerequisitesOf(item)], next: 0 });
  };

  for (const entry of entries) {
    if (entry.kind === 'item') enter(entry);
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const prerequisite = step.waitsFor[step.next++];
      if (prerequisite === undefined) {
        ordered.set(step.item, step.waitsFor);
        path.pop();
      } else if (typeof prerequisite !== 'string') {
        enter(prerequisite);
      }
    }
  }
  return ordered;
}
