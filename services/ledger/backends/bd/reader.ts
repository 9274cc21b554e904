import { STAMP, type Bead } from '../../../../shared/domain/bead.ts';
import { chunks } from '../../../../shared/support/lists.ts';
import { tryJson } from '../../../../shared/support/text.ts';
import { iso } from '../../../../shared/support/time.ts';
import type { BdCall, BdResult } from '../upstream.ts';
import { bdFailure } from './program.ts';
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
/** How many times the usual deadline a read of the whole ledger may take. */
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

/**
 * bd's `list`, `export` and `update` print the same bead with different extra fields. This drops those and
 * sorts the rest, so that two copies differ only if the bead has changed.
 */
export function comparable(printed: Bead): Bead {
  const {
    parent: _parent,
    schema_version: _version,
    _type,
    dependency_count: _out,
    dependent_count: _in,
    heartbeat_at: _heartbeat,
    lease_expires_at: _lease,
    ...bead
  } = printed;
  return Object.fromEntries(Object.entries(bead).sort(([a], [b]) => (a < b ? -1 : 1))) as Bead;
}

/** Asks bd for beads. A failure or nonsense is an error, never an empty answer. */
export class BdReader {
  constructor(private readonly bd: BdUpstream) {}

  unclosed(): Promise<Bead[]> {
    return this.read(
      { args: LIST, deadlineFactor: WHOLE_LEDGER, workload: { kind: 'list', ids: 1 } },
      beadsIn,
    );
  }

  async byId(ids: readonly string[]): Promise<Bead[]> {
    const beads: Bead[] = [];
    // No real id has a comma or a space, and an empty filter would list everything.
    const possible = ids.filter((id) => /^[^\s,\0]{1,255}$/.test(id));
    for (const some of chunks(possible, IDS_PER_CALL))
      beads.push(...(await this.#list(['--all', `--id=${some.join(',')}`])));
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

  /** Has bd reopen the deferred beads whose date has passed, which it does only while it looks for ready work. */
  async wakeDeferred(): Promise<void> {
    await this.read({ args: ['ready', '--json', '--limit=1'], deadlineFactor: WHOLE_LEDGER }, beadsIn);
  }

  /** Asks `bd status`, since `bd count` would read every closed bead. */
  countClosed(): Promise<number> {
    return this.read(
      {
        args: [
          'status',
          '--json',
          '--no-activity',
          ...(this.bd.supports('quickStatus') ? ['--no-blocked'] : []),
        ],
      },
      ({ stdout }) =>
        (tryJson(stdout) as { summary?: { closed_issues?: number } } | undefined)?.summary?.closed_issues,
    );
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
}
