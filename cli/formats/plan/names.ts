import { createHash } from 'node:crypto';
import { RouseError } from '../../../shared/support/errors.ts';
import { lineError, shown } from '../../../shared/support/line-error.ts';
import { NOTHING, withoutRemarks } from './annotations.ts';
import type { Entry, Prerequisite } from './entry.ts';
import { namesTask, numberOf, withoutMarks } from './task-list/numbers.ts';

/** PAUL numbers its plans `01-02:` and `02.1-01:`. */
const NUMBERED = /^(\d+(?:\.\d+)?-\d+): /;
const STATUS_MARKS = /[✅✔✓☑🚧📋]|\uFE0F/gu;
const STATUS_TAGS = /[[(](?:inserted|complete|completed|done|shipped|in progress|planned|not started)[\])]/g;

/** A name without what people change while meaning the same: case, spacing, emphasis, status marks. */
function plain(name: string): string {
  const bare = name.toLowerCase().replace(/[*_~`"“”]/g, '');
  return bare.replace(STATUS_MARKS, '').replace(STATUS_TAGS, '').replace(/\s+/g, ' ').trim();
}

/** What `after:` may call the entry, apart from its id. */
function namesOf({ kind, title }: Entry): Set<string> {
  const whole = plain(title);
  const divider = kind === 'item' ? NUMBERED.exec(whole) : /^(.*?)(?:: | [-–—] )/.exec(whole);
  const names = divider ? [whole, divider[1] ?? '', whole.slice(divider[0].length)] : [whole];
  const number = kind === 'item' && numberOf(title);
  return new Set([
    ...names,
    ...(number ? [number] : []),
    ...names.map((name) => name.replace(/^\p{Extended_Pictographic}+ ?/u, '')),
  ]);
}

/**
 * Made of the title and the key of what the entry lies in. A plan's number is left out, because
 * adding a plan renumbers the ones after it.
 */
export function keyOf({ kind, title }: Entry, parentKey = ''): string {
  // A heading that is a task is the same task once it is ticked.
  const name = plain(kind === 'heading' && namesTask(title) ? withoutMarks(title) : title).replace(
    NUMBERED,
    '',
  );
  return createHash('sha256').update(`${parentKey}\n${name}`).digest('hex').slice(0, 16);
}

/** Finds what the names in an `after:` mean. */
export class Names {
  private readonly byId = new Map<string, Entry>();
  private readonly byName = new Map<string, Entry[]>();

  constructor(
    entries: Entry[],
    private readonly source: string,
  ) {
    for (const entry of entries) {
      for (const name of namesOf(entry)) this.byName.getOrInsert(name, []).push(entry);
      if (entry.id === undefined) continue;
      const first = this.byId.get(plain(entry.id));
      if (first)
        throw lineError(source, entry.line, `the id ${shown(entry.id)} is already on line ${first.line}`);
      this.byId.set(plain(entry.id), entry);
    }
  }

  /** A title may itself hold a comma, an "and" or brackets, so the longest reading is tried first. */
  resolve(names: string, line: number, separators = [/[,;]/, / (?:and|&|\+) /i]): Prerequisite[] {
    const bare = withoutRemarks(names).replace(/^and |\.$/gi, '');
    const found = this.find(names, line) ?? this.find(bare, line);
    if (found) return [found];
    if (bare === '' || NOTHING.test(bare)) return [];
    const [separator, ...finer] = separators;
    if (separator) return bare.split(separator).flatMap((name) => this.resolve(name.trim(), line, finer));
    if (!/^-|\s/.test(bare)) return [bare];
    throw lineError(this.source, line, `${shown(bare)} is no item or heading of this plan, and no bead id`);
  }

  /** Undefined where `resolve` would refuse. */
  tryResolve(names: string, line: number): Prerequisite[] | undefined {
    try {
      return this.resolve(names, line);
    } catch (error) {
      if (error instanceof RouseError) return undefined;
      throw error;
    }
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
