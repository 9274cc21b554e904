// Small JSON files that say what a workspace holds. Each names its format, and is replaced whole.
import { renameSync, writeFileSync } from 'node:fs';
import { tryJson } from '../../../shared/support/text.ts';
import { readIfThere } from '../git/git-dir.ts';

export function writeRecord(file: string, format: number, record: object): void {
  writeFileSync(`${file}.new`, JSON.stringify({ format, ...record }));
  renameSync(`${file}.new`, file);
}

/** Undefined if it is missing, damaged or in another format. */
export function readRecord<T>(file: string, formats: number[]): T | undefined {
  const { format = 0, ...record } = (tryJson(readIfThere(file)?.toString() ?? '') ?? {}) as {
    format?: number;
  };
  return formats.includes(format) ? (record as T) : undefined;
}
