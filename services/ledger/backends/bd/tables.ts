// The beads of bd 0.62, read from its tables. Its `list` makes four queries for each bead, and this one in all.
import type { Bead, Dependency } from '../../../../shared/domain/bead.ts';
import { tryJson } from '../../../../shared/support/text.ts';

type Row = Record<string, string | number | null>;

const columns = (names: string): string[] => names.split(/\s+/);
const TEXTS =
  columns(`id title description design acceptance_criteria notes status issue_type assignee created_at
  created_by owner updated_at closed_at external_ref spec_id compacted_at compacted_at_commit close_reason sender
  wisp_type await_type await_id mol_type event_kind actor target payload due_at defer_until work_type source_system`);
const NUMBERS = columns('priority estimated_minutes compaction_level original_size');
const FLAGS = columns('ephemeral no_history pinned is_template');
const DOCUMENTS = columns('metadata waiters');
/** bd leaves out every other field that is empty or zero. */
const SHOWN_EMPTY = new Set(columns('priority estimated_minutes external_ref compacted_at_commit'));

const EDGE = `JSON_OBJECT('issue_id', issue_id, 'depends_on_id', depends_on_id, 'type', type,
  'created_at', DATE_FORMAT(r.created_at, '%Y-%m-%dT%H:%i:%sZ'), 'created_by', r.created_by,
  'metadata', CAST(r.metadata AS CHAR), 'thread_id', thread_id)`;
const EDGE_FIELDS = columns('issue_id depends_on_id type created_at created_by metadata thread_id');

export const UNCLOSED = `status NOT IN ('closed', 'pinned') AND COALESCE(pinned, 0) = 0`;

/** Undefined if an id would need quoting, or is so long that the query might not fit in an argument. */
export function withIds(ids: readonly string[]): string | undefined {
  return ids.every((id) => /^[\w.-]{1,60}$/.test(id)) ? `id IN ('${ids.join(`','`)}')` : undefined;
}

export function queryFor(condition: string): string {
  const own = [...TEXTS, ...NUMBERS, ...FLAGS, ...DOCUMENTS, 'timeout_ns'];
  return `SELECT ${own.join()},
      (SELECT JSON_ARRAYAGG(label) FROM labels WHERE issue_id = i.id) AS labels,
      (SELECT JSON_ARRAYAGG(${EDGE}) FROM dependencies r WHERE issue_id = i.id) AS dependencies,
      (SELECT COUNT(*) FROM comments WHERE issue_id = i.id) AS comment_count,
      (SELECT COUNT(*) FROM wisps WHERE ${condition}) AS wisps
    FROM issues i WHERE ${condition}`;
}

function beadOf(row: Row): Bead {
  const document = <T>(name: string): T | undefined =>
    row[name] ? (JSON.parse(String(row[name])) as T) : undefined;
  const edges = document<Row[]>('dependencies')
    ?.map((edge) =>
      Object.fromEntries(EDGE_FIELDS.flatMap((name) => (edge[name] ? [[name, edge[name]]] : []))),
    )
    .map((edge) => edge as unknown as Dependency)
    .sort((a, b) => (a.depends_on_id < b.depends_on_id ? -1 : 1));
  const fields: [string, unknown][] = [
    ...TEXTS.map((name): [string, unknown] => [name, row[name]]),
    ...NUMBERS.map((name): [string, unknown] => [name, row[name] === null ? null : Number(row[name])]),
    ...FLAGS.map((name): [string, unknown] => [name, Number(row[name]) !== 0]),
    ...DOCUMENTS.map((name): [string, unknown] => [name, document(name)]),
    ['timeout', Number(row.timeout_ns)],
    ['labels', document<string[]>('labels')?.sort()],
    ['dependencies', edges],
  ];
  const isShown = ([name, value]: [string, unknown]): boolean =>
    value != null &&
    (SHOWN_EMPTY.has(name) || Boolean(typeof value === 'object' ? Object.keys(value).length : value));
  return {
    ...(Object.fromEntries(fields.filter(isShown)) as Bead),
    comment_count: Number(row.comment_count),
  };
}

/** Undefined if the answer makes no sense, or leaves out ephemeral beads, which have tables of their own. */
export function beadsOfRows(stdout: string): Bead[] | undefined {
  const rows = tryJson(stdout) as Row[];
  try {
    return rows.every(({ wisps }) => Number(wisps) === 0) ? rows.map(beadOf) : undefined;
  } catch {
    return undefined;
  }
}
