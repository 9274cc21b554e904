import { readFileSync, statSync } from 'node:fs';
import { parse } from 'dotenv';
import { RouseError } from '../shared/support/errors.ts';
import { lineError } from '../shared/support/line-error.ts';
import { decodeText, LINE_BREAK } from '../shared/support/read-text.ts';

const MAX_KEYS_BYTES = 2 ** 20;

/** A variable whose value is in quotes, and so may hold a `#` or go on over several lines. */
const QUOTED = /^[^#=\r\n]+= *(["'`])(?:\\\1|[^])*?\1/gm;

/** dotenv skips a line that it cannot read, and ends a bare value at a `#`. The message never shows a secret. */
function refuseLostKeys(text: string, file: string): void {
  const bare = text.replace(QUOTED, (whole) => whole.replace(/=.*/, '= ').replace(/(?<=[\r\n]).+/g, ''));
  for (const [index, line] of bare.split(LINE_BREAK).entries()) {
    if (/^\s*(?:#|$)/.test(line)) continue;
    if (Object.keys(parse(line)).length === 0) throw lineError(file, index + 1, 'expected NAME=VALUE');
    if (/^[^#]*[^#\s]#/.test(line)) throw lineError(file, index + 1, 'put a value that holds a # in quotes');
  }
}

/** The variables in a file of lines such as `NAME=VALUE`. */
export function readKeys(file: string): Record<string, string> {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new RouseError('invalid', `There is no file at ${file} (--keys).`);
  if (stats.size > MAX_KEYS_BYTES) throw new RouseError('invalid', `${file} (--keys) is larger than 1 MiB.`);
  const text = decodeText(readFileSync(file), file);
  refuseLostKeys(text, file);
  return parse(text);
}

/** A variable that is already set wins. */
export function loadKeys(file: string): void {
  for (const [name, value] of Object.entries(readKeys(file))) process.env[name] ||= value;
}
