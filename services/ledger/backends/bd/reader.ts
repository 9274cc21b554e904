import { isDeepStrictEqual } from 'node:util';
import { STAMP, type Bead } from '../../../../shared/domain/bead.ts';
import { chunks, unique } from '../../../../shared/support/lists.ts';
import { tryJson } from '../../../../shared/support/text.ts';
import { iso } from '../../../../shared/support/time.ts';
import type { BdCall, BdResult } from '../upstream.ts';
import { bdFailure } from './program.ts';
import { beadsOfRows, queryFor, UNCLOSED, withIds } from './tables.ts';
import type { BdUpstream } from './upstream.ts';

const LIST = [
  'list',
  '--json',
  '--flat',
  '--limit=0',
  '--include-gates',
  '--include-infra',
  '--include-templates',
];
const IDS_PER_CALL = 1000;
/** From how many beads the tables are quicker than `list`: with the first check against it, and after that. */
const WORTH_TABLES = { unchecked: 48, agree: 8, differ: Infinity };
export const WHOLE_LEDGER = 10;

export function listOf<T>(value: unknown, ...textFields: (keyof T & string)[]): T[] | undefined {
  const fits = (item: Record<string, unknown> | null): boolean =>
    textFields.every((field) => typeof item?.[field] === 'string');
  return Array.isArray(value) && value.every(fits) ? (value as T[]) : undefined;
}

export function beadsIn({ stdout }: BdResult): Bead[] | undefined {
  return listOf<Bead>(tryJson(stdout), 'id', 'title', 'status')?.map((bead) => ({
    ...{ priority: 0, issue_type: 'task' },
    ...bead,
  }));
}

/** `list`, `export` and `update` print one bead differently. Made alike, only a real change shows. */
export function comparable(printed: Bead): Bead {
  const {
    parent: _parent,
    schema_version: _version,
    _type,
    dependency_count: _out,
    dependent_count: _in,
    ...bead
  } = printed;
  return Object.fromEntries(Object.entries(bead).sort(([a], [b]) => (a < b ? -1 : 1))) as Bead;
}

/** Asks bd for beads. A failure or nonsense is an error, never an empty answer. */
export class BdReader {
  #tables: keyof typeof WORTH_TABLES = 'unchecked';

  constructor(private readonly bd: BdUpstream) {}

  /** `expected` is about how many there are. */
  async unclosed(expected: number): Promise<Bead[]> {
    return (await this.#fromTables(UNCLOSED, expected)) ?? this.#list([], WHOLE_LEDGER);
  }

  /** `exists` tells which of the beads are likely to be there. */
  async byId(ids: readonly string[], exists: (id: string) => boolean): Promise<Bead[]> {
    const beads: Bead[] = [];
    // No real id has a comma or a space, and an empty filter would list everything.
    const possible = ids.filter((id) => /^[^\s,\0]{1,255}$/.test(id));
    for (const some of chunks(possible, IDS_PER_CALL))
      beads.push(
        ...((await this.#fromTables(withIds(some), some.filter(exists).length)) ??
          (await this.#listIds(some))),
      );
    return beads;
  }

  childrenOf(id: string): Promise<Bead[]> {
    return this.#list(['--all', `--parent=${id}`]);
  }

  madeBy(request: string): Promise<Bead[]> {
    return this.#list(['--all', `--metadata-field=${STAMP.request}=${request}`]);
  }

  closedAfter(time: number): Promise<Bead[]> {
    return this.#list(['--status=closed', `--closed-after=${iso(time)}`], WHOLE_LEDGER);
  }

  /** Undefined where only an export can give them. */
  all(expected: number): Promise<Bead[] | undefined> {
    return this.#fromTables('TRUE', expected);
  }

  /** `bd count` would read every one of them. */
  count(): Promise<{ total: number; closed: number }> {
    return this.read({ args: ['status', '--json', '--no-activity'] }, ({ stdout }) => {
      const { summary } = (tryJson(stdout) ?? {}) as { summary?: Record<string, number | undefined> };
      const { total_issues: total = 0, closed_issues: closed } = summary ?? {};
      return closed === undefined ? undefined : { total, closed };
    });
  }

  async read<T>(call: BdCall, parse: (result: BdResult) => T | undefined): Promise<T> {
    const result = await this.bd.call(call);
    const value = result.status === 0 ? parse(result) : undefined;
    if (value === undefined) throw bdFailure(call.args[0], result);
    return value;
  }

  #list(filters: string[], deadlineFactor = 1): Promise<Bead[]> {
    return this.read({ args: [...LIST, ...filters], deadlineFactor }, beadsIn);
  }

  #listIds(ids: readonly string[]): Promise<Bead[]> {
    return this.#list(['--all', `--id=${ids.join(',')}`]);
  }

  /**
   * `list` has the last word, since bd can be set to read from another ledger than the one whose tables
   * these are. They are used only while they agree with it, and never to say that there is nothing.
   */
  async #fromTables(condition: string | undefined, expected: number): Promise<Bead[] | undefined> {
    if (!condition || expected < WORTH_TABLES[this.#tables] || !this.bd.supports('knownTables'))
      return undefined;
    const before = this.#tables;
    // This stands if the query never answers.
    this.#tables = 'differ';
    const args = ['sql', '--json', queryFor(condition)];
    const { status, stdout } = await this.bd.call({ args, deadlineFactor: 1 + expected / 10_000 });
    const beads = status === 0 ? beadsOfRows(stdout) : undefined;
    if (beads?.length === 0) this.#tables = before;
    else if (beads && (before === 'agree' || (await this.#agreeWithList(beads)))) this.#tables = 'agree';
    return this.#tables === 'agree' && beads?.length ? beads : undefined;
  }

  /** Compares one bead for each field that any of them has. */
  async #agreeWithList(beads: Bead[]): Promise<boolean> {
    const having = new Map(
      beads.flatMap((bead) =>
        Object.keys(bead).flatMap((field) => (bead[field] ? [[field, bead] as const] : [])),
      ),
    );
    const samples = unique([...having.values()]);
    const listed = (await this.#listIds(samples.map(({ id }) => id))).map(comparable);
    return samples.every((bead) => listed.some((other) => isDeepStrictEqual(bead, other)));
  }
}
