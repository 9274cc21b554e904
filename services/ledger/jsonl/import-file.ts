// The files that people import: exports of bd and br, what their --json prints, and either after an edit by hand.
import { visit } from 'jsonc-parser';
import type { Snapshot } from '../../../shared/domain/bead.ts';
import { isObject, type JsonObject } from '../../../shared/support/json-object.ts';
import { lineError } from '../../../shared/support/line-error.ts';
import { tryJson } from '../../../shared/support/text.ts';
import { linesOf, toSnapshot, type SourceRecord } from './jsonl.ts';

const STATUS = /^(?:open|in_progress|blocked|deferred|closed|pinned|hooked|tombstone)$/;
const EDGE_TYPE = /^(?:blocks|parent-child|conditional-blocks|waits-for|discovered-from|related|relates-to)$/;

/** A known word as bd spells it. Any other word is the user's own, and is only trimmed. */
function respelt(value: unknown, known: RegExp, joiner: string): unknown {
  if (typeof value !== 'string') return value;
  const usual = value.trim().toLowerCase().replace(/[ _-]/g, joiner);
  return known.test(usual) ? usual : value.trim();
}

function tidyEdge(edge: unknown): unknown {
  if (!isObject(edge)) return edge;
  // `show --json` prints the whole bead in the place of the edge.
  const own = 'dependency_type' in edge ? { depends_on_id: edge.id, type: edge.dependency_type } : edge;
  for (const [name, value] of Object.entries(own)) {
    if (name.toLowerCase() === 'type') own[name] = respelt(value, EDGE_TYPE, '-');
    else if (name.toLowerCase() === 'depends_on_id') own[name] = trimmed(value);
  }
  return own;
}

/** br and older versions of bd number their comments, and bd 0.62 refuses a whole file for that. */
function tidyComment(comment: unknown): unknown {
  return isObject(comment) && typeof comment.id === 'number'
    ? { ...comment, id: String(comment.id) }
    : comment;
}

const each =
  (mend: (value: unknown) => unknown) =>
  (value: unknown): unknown =>
    Array.isArray(value) ? value.map(mend) : value;

const trimmed = (value: unknown): unknown => (typeof value === 'string' ? value.trim() : value);

/** By field. What is still wrong afterwards is refused when the bead is checked. */
const TIDY = new Map<string, (value: unknown) => unknown>([
  ['status', (value) => respelt(value, STATUS, '_')],
  ['issue_type', (value) => respelt(value, /^[a-z-]+$/, '-')],
  ['assignee', trimmed],
  ['labels', each(trimmed)],
  ['dependencies', each(tidyEdge)],
  ['comments', each(tidyComment)],
  // br writes it as JSON inside a string.
  [
    'metadata',
    (value) =>
      typeof value === 'string'
        ? /^\s*(?:null)?\s*$/.test(value)
          ? null
          : (tryJson(value) ?? value)
        : value,
  ],
]);

function tidy(record: JsonObject): JsonObject {
  for (const [name, value] of Object.entries(record)) {
    const mend = TIDY.get(name.toLowerCase());
    if (mend) record[name] = mend(value);
  }
  // `list --json` and `show --json` add these two, which would go stale beside the edges that they repeat.
  const { parent, dependents: _dependents, ...bead } = record;
  const edges = bead.dependencies ?? [];
  if (typeof parent !== 'string' || parent === '' || !Array.isArray(edges)) return bead;
  if (edges.some((edge) => isObject(edge) && edge.depends_on_id === parent)) return bead;
  return {
    ...bead,
    dependencies: [...(edges as unknown[]), { depends_on_id: parent, type: 'parent-child' }],
  };
}

/** JSON.parse does not always say where it stopped. */
function faultyLine(text: string): number {
  let first: number | undefined;
  visit(text, { onError: (_code, _offset, _length, line) => (first ??= line) }, { disallowComments: true });
  return (first ?? 0) + 1;
}

/** The beads of a file that is one JSON value: a list, bare or in the envelope of bd or br, or one bead over many lines. */
function listIn(file: string, source: string): unknown[] | undefined {
  const text = file.trim();
  if (!/^(?:\[|\{\s*[\r\n]|\{\s*"(?:data|issues|schema_version)")/.test(text)) return undefined;
  let whole: unknown;
  try {
    whole = JSON.parse(text);
  } catch {
    if (/^\{.*\}\s*[\r\n]/.test(text)) return undefined;
    throw lineError(
      source,
      faultyLine(file.replace(/^\uFEFF/, '')),
      'this is neither one JSON list nor one object a line',
    );
  }
  const list = isObject(whole) && !('id' in whole) ? (whole.data ?? whole.issues ?? whole) : whole;
  return Array.isArray(list) ? (list as unknown[]) : [list];
}

function* entriesOf(list: unknown[], text: string): Iterable<SourceRecord> {
  for (const [index, value] of list.entries())
    yield { place: `entry ${index + 1}`, text, parse: () => value };
}

export function parseImport(text: string, source: string): Snapshot {
  const list = listIn(text, source);
  return toSnapshot(list ? entriesOf(list, text) : linesOf(text), source, tidy);
}
