import { lineError, shown } from '../../../shared/support/line-error.ts';
import { NOTHING, withoutRemarks } from './annotations.ts';
import { namesOf, plain } from './names.ts';
import { lineageOf, type Entry } from './outline.ts';

/** A phase after a phase joins every item of one to every item of the other. */
const MAX_EDGES = 250_000;

/** An entry of the plan, or the id of a bead outside it. */
export type Prerequisite = Entry | string;

function itemsIn(heading: Entry): Entry[] {
  return heading.children.flatMap((child) => (child.kind === 'item' ? [child] : itemsIn(child)));
}

class Resolver {
  private readonly byId = new Map<string, Entry>();
  private readonly byName = new Map<string, Entry[]>();
  private readonly stated = new Map<Entry, Set<Prerequisite>>();
  private readonly contents = new Map<Entry, Entry[]>();
  private readonly resolving = new Set<Entry>();
  private edges = 0;

  constructor(
    entries: Entry[],
    private readonly source: string,
  ) {
    for (const entry of entries) {
      for (const name of namesOf(entry)) {
        const named = this.byName.get(name) ?? [];
        this.byName.set(name, named);
        named.push(entry);
      }
      if (entry.id === undefined) continue;
      const first = this.byId.get(plain(entry.id));
      if (first)
        throw lineError(source, entry.line, `the id ${shown(entry.id)} is already on line ${first.line}`);
      this.byId.set(plain(entry.id), entry);
    }
  }

  /** An item waits for what it and all around it state, and for the items nested in it. */
  prerequisitesOf(entry: Entry): Set<Prerequisite> {
    const all = new Set<Prerequisite>(entry.kind === 'item' ? entry.children : []);
    for (const outer of lineageOf(entry)) this.addAll(all, this.statedBy(outer), entry.line);
    return all;
  }

  private addAll(target: Set<Prerequisite>, more: Iterable<Prerequisite>, line: number): void {
    for (const prerequisite of more) {
      if (++this.edges > MAX_EDGES) {
        throw lineError(
          this.source,
          line,
          `the plan has more than ${MAX_EDGES} dependencies; use smaller phases`,
        );
      }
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
      for (const target of this.resolve(names, line)) this.addAll(all, this.expand(target), line);
    }
    this.stated.set(entry, all);
    return all;
  }

  private expand(target: Prerequisite): Iterable<Prerequisite> {
    if (typeof target === 'string' || target.kind === 'item') return [target];
    const items = this.contents.get(target) ?? itemsIn(target);
    this.contents.set(target, items);
    // A phase with no items yet must not break the chain of phases.
    return items.length > 0 ? items : this.prerequisitesOf(target);
  }

  /** A title may itself hold a comma, an "and" or brackets, so the longest reading is tried first. */
  private resolve(names: string, line: number, separators = [/[,;]/, / (?:and|&|\+) /i]): Prerequisite[] {
    const bare = withoutRemarks(names).replace(/^and |\.$/gi, '');
    const found = this.find(names, line) ?? this.find(bare, line);
    if (found) return [found];
    if (bare === '' || NOTHING.test(bare)) return [];
    const [separator, ...finer] = separators;
    if (separator) return bare.split(separator).flatMap((name) => this.resolve(name.trim(), line, finer));
    if (!/^-|\s/.test(bare)) return [bare];
    throw lineError(this.source, line, `${shown(bare)} is no item or heading of this plan, and no bead id`);
  }

  private find(name: string, line: number): Entry | undefined {
    const wanted = plain(name);
    if (wanted === '') return undefined;
    const withId = this.byId.get(wanted);
    if (withId) return withId;
    const [first, second] = this.byName.get(wanted) ?? [];
    if (!first || !second) return first;
    const cause = `${shown(name)} could mean line ${first.line} or line ${second.line}; give one an (id: NAME)`;
    throw lineError(this.source, line, cause);
  }
}

/** Each item with what it waits for: dependencies first, and otherwise in the order of the file. */
export function orderItems(entries: Entry[], source: string): Map<Entry, Prerequisite[]> {
  const resolver = new Resolver(entries, source);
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
