import { readFileSync, statSync } from 'node:fs';
import { parse } from 'dotenv';
import { RouseError } from '../shared/support/errors.ts';
import { decodeText } from '../shared/support/read-text.ts';

const MAX_KEYS_BYTES = 2 ** 20;

/** The variables in a file of lines such as `NAME=VALUE`. */
export function readKeys(file: string): Record<string, string> {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new RouseError('invalid', `There is no file at ${file} (--keys).`);
  if (stats.size > MAX_KEYS_BYTES) throw new RouseError('invalid', `${file} (--keys) is larger than 1 MiB.`);
  return parse(decodeText(readFileSync(file), file));
}

/** A variable that is already set wins. */
export function loadKeys(file: string): void {
  for (const [name, value] of Object.entries(readKeys(file))) process.env[name] ||= value;
}
