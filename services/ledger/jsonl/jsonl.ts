import type { Memory, Snapshot } from '../../../shared/domain/bead.ts';
import { messageOf, RouseError } from '../../../shared/support/errors.ts';
import { isObject, type JsonObject } from '../../../shared/support/json-object.ts';
import { shown } from '../../../shared/support/line-error.ts';
import { LINE_BREAK } from '../../../shared/support/read-text.ts';
import { toBead } from './bead-record.ts';

const MAX_NESTING = 64;

/** One record of a file. */
export interface SourceRecord {
  /** Such as "line 3". */
  place: string;
  /** The text that holds it. */
  text: string;
  parse: () => unknown;
}

const invalid = (cause: string): RouseError => new RouseError('invalid', cause);

/** Refuses what parses, but could not be written back as it came. */
function checkWritable(value: unknown, line: string, depth: number): void {
  if (typeof value === 'number') {
    if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return;
    if (String(value).includes('e') || line.includes(String(value))) return;
    throw invalid(`a number near ${value} is too long to keep exactly; put it in quotes`);
  }
  if (typeof value !== 'object' || value === null) return;
  if (depth > MAX_NESTING) throw invalid(`values are nested more than ${MAX_NESTING} deep`);
  for (const inner of Object.values(value)) checkWritable(inner, line, depth + 1);
}

function parseLine(line: string): unknown {
  if (/^(?:<{7}|={7}|>{7})/.test(line))
    throw invalid('this is a git conflict marker; resolve the conflict first');
  try {
    return JSON.parse(line);
  } catch (error) {
    throw invalid(`expected one whole JSON object a line (${messageOf(error)})`);
  }
}

function objectOf({ parse, text }: SourceRecord): JsonObject {
  const record = parse();
  if (!isObject(record)) throw invalid(`expected a JSON object, but found ${shown(record)}`);
  checkWritable(record, text, 1);
  return record;
}

function toMemory(record: JsonObject): Memory {
  const { key, value } = record;
  if (typeof key !== 'string' || key === '' || typeof value !== 'string') {
    throw invalid('a memory needs a key and a value, both text');
  }
  return { ...record, key, value };
}

function noteFirstUse(places: Map<string, string>, name: string, place: string, what: string): void {
  const first = places.get(name);
  if (first !== undefined) throw invalid(`the ${what} ${shown(name)} is already on ${first}`);
  places.set(name, place);
}

export function* linesOf(text: string): Iterable<SourceRecord> {
  const seen = new Set<string>();
  for (const [index, raw] of text.split(LINE_BREAK).entries()) {
    // Trimming also drops the byte order marks inside files that were joined with `cat`.
    const line = raw.trim();
    // bd 0.62 exports each ephemeral bead twice.
    if (line === '' || seen.has(line)) continue;
    if (line.includes('"ephemeral":')) seen.add(line);
    yield { place: `line ${index + 1}`, text: line, parse: () => parseLine(line) };
  }
}

/** Fields that Rouse does not know are kept as they came. `tidy` may mend each bead before it is checked. */
export function toSnapshot(
  records: Iterable<SourceRecord>,
  source: string,
  tidy = (record: JsonObject): JsonObject => record,
): Snapshot {
  const snapshot: Snapshot = { beads: [], memories: [] };
  const beadPlaces = new Map<string, string>();
  const memoryPlaces = new Map<string, string>();
  const now = new Date().toISOString();

  for (const each of records) {
    try {
      const { _type: type, ...record } = objectOf(each);
      if ('_schema' in record && !('id' in record)) continue;
      if (type === 'memory') {
        const memory = toMemory(record);
        noteFirstUse(memoryPlaces, memory.key, each.place, 'memory');
        snapshot.memories.push(memory);
        continue;
      }
      if ((type ?? 'issue') !== 'issue')
        throw invalid(`_type must be "issue" or "memory", but is ${shown(type)}`);
      const tidied = tidy(record);
      if (tidied.status === 'tombstone') continue;
      const bead = toBead(tidied, now);
      noteFirstUse(beadPlaces, bead.id, each.place, 'id');
      snapshot.beads.push(bead);
    } catch (error) {
      throw error instanceof RouseError ? invalid(`${source}, ${each.place}: ${error.message}`) : error;
    }
  }
  return snapshot;
}

/** Reads what `bd export` has just printed. A file that a person gives goes through `parseImport`. */
export function parseJsonl(text: string, source: string): Snapshot {
  return toSnapshot(linesOf(text), source);
}

/** The lines of an export, without their line breaks. */
export function* formatJsonl(
  snapshot: Omit<Snapshot, 'beads'> & { beads: Iterable<Snapshot['beads'][number]> },
): Iterable<string> {
  for (const bead of snapshot.beads) yield JSON.stringify(bead);
  for (const memory of snapshot.memories) yield JSON.stringify({ _type: 'memory', ...memory });
}
