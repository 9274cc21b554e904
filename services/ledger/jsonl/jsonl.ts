import type { Memory, Snapshot } from '../../../shared/domain/bead.ts';
import { messageOf, RouseError } from '../../../shared/support/errors.ts';
import { lineError, shown } from '../../../shared/support/line-error.ts';
import { LINE_BREAK } from '../../../shared/support/read-text.ts';
import { isObject, toBead, type JsonObject } from './bead-record.ts';

const MAX_NESTING = 64;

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

function parseRecord(line: string): JsonObject {
  if (/^(?:<{7}|={7}|>{7})/.test(line))
    throw invalid('this is a git conflict marker; resolve the conflict first');
  if (line.startsWith('['))
    throw invalid('expected one JSON object a line, as `bd export` writes, not a list');
  let record: unknown;
  try {
    record = JSON.parse(line);
  } catch (error) {
    throw invalid(`expected one whole JSON object a line (${messageOf(error)})`);
  }
  if (!isObject(record)) throw invalid(`expected a JSON object, but found ${shown(record)}`);
  checkWritable(record, line, 1);
  return record;
}

function toMemory(record: JsonObject): Memory {
  const { key, value } = record;
  if (typeof key !== 'string' || key === '' || typeof value !== 'string') {
    throw invalid('a memory needs a key and a value, both text');
  }
  return { ...record, key, value };
}

function noteFirstUse(lines: Map<string, number>, name: string, line: number, what: string): void {
  const first = lines.get(name);
  if (first !== undefined) throw invalid(`the ${what} ${shown(name)} is already on line ${first}`);
  lines.set(name, line);
}

/** Reads a Beads export. Fields that Rouse does not know are kept as they came. */
export function parseJsonl(text: string, source: string): Snapshot {
  const snapshot: Snapshot = { beads: [], memories: [] };
  const beadLines = new Map<string, number>();
  const memoryLines = new Map<string, number>();
  const now = new Date().toISOString();

  const seen = new Set<string>();
  for (const [index, raw] of text.split(LINE_BREAK).entries()) {
    // Trimming also drops the byte order marks inside files that were joined with `cat`.
    const line = raw.trim();
    // bd 0.62 exports each ephemeral bead twice.
    if (line === '' || seen.has(line)) continue;
    if (line.includes('"ephemeral":')) seen.add(line);
    try {
      const { _type: type, ...record } = parseRecord(line);
      if ('_schema' in record && !('id' in record)) continue;
      if (type === 'memory') {
        const memory = toMemory(record);
        noteFirstUse(memoryLines, memory.key, index + 1, 'memory');
        snapshot.memories.push(memory);
      } else if ((type ?? 'issue') !== 'issue') {
        throw invalid(`_type must be "issue" or "memory", but is ${shown(type)}`);
      } else if (record.status !== 'tombstone') {
        const bead = toBead(record, now);
        noteFirstUse(beadLines, bead.id, index + 1, 'id');
        snapshot.beads.push(bead);
      }
    } catch (error) {
      throw error instanceof RouseError ? lineError(source, index + 1, error.message) : error;
    }
  }
  return snapshot;
}

/** The lines of an export, without their line breaks. */
export function* formatJsonl(snapshot: Snapshot): Iterable<string> {
  for (const bead of snapshot.beads) yield JSON.stringify(bead);
  for (const memory of snapshot.memories) yield JSON.stringify({ _type: 'memory', ...memory });
}
