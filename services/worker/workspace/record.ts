// Small files that say what a workspace holds. Each line is a whole JSON record that names its format, and
// the last one counts. Adding a line is quick, where replacing the file makes ext4 wait for the disk.
import { appendFileSync, renameSync, writeFileSync } from 'node:fs';
import { tryJson } from '../../../shared/support/text.ts';
import { readIfThere } from '../git/git-dir.ts';
import { statsOf } from '../git/raw-path.ts';

/** A longer file is replaced. */
const MAX_BYTES = 16 * 1024;

export function writeRecord(file: string, format: number, record: object): void {
  // The break comes first, since a full disk may have cut the last line short.
  const line = `\n${JSON.stringify({ format, ...record })}`;
  if ((statsOf(file)?.size ?? 0) < MAX_BYTES) return appendFileSync(file, line);
  writeFileSync(`${file}.new`, line);
  renameSync(`${file}.new`, file);
}

/** Undefined if it is missing, damaged or in another format. */
export function readRecord<T>(file: string, formats: number[]): T | undefined {
  const lines = readIfThere(file)?.toString().split('\n') ?? [];
  const last = lines.reverse().values().map(tryJson).find(Boolean);
  const { format = 0, ...record } = (last ?? {}) as { format?: number };
  return formats.includes(format) ? (record as T) : undefined;
}
