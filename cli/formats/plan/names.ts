import { createHash } from 'node:crypto';
import type { Entry } from './outline.ts';

/** PAUL numbers its plans `01-02:` and `02.1-01:`. */
const NUMBERED = /^(\d+(?:\.\d+)?-\d+): /;
const STATUS_MARKS = /[✅✔✓☑🚧📋]|\uFE0F/gu;
const STATUS_TAGS = /[[(](?:inserted|complete|completed|done|shipped|in progress|planned|not started)[\])]/g;

/** A name without what people change while meaning the same: case, spacing, emphasis, status marks. */
export function plain(name: string): string {
  const bare = name.toLowerCase().replace(/[*_~`"“”]/g, '');
  return bare.replace(STATUS_MARKS, '').replace(STATUS_TAGS, '').replace(/\s+/g, ' ').trim();
}

/** What `after:` may call the entry, apart from its id. */
export function namesOf({ kind, title }: Entry): Set<string> {
  const whole = plain(title);
  const divider = kind === 'item' ? NUMBERED.exec(whole) : /^(.*?)(?:: | [-–—] )/.exec(whole);
  const names = divider ? [whole, divider[1] ?? '', whole.slice(divider[0].length)] : [whole];
  return new Set([...names, ...names.map((name) => name.replace(/^\p{Extended_Pictographic}+ ?/u, ''))]);
}

/**
 * Made of the title and the key of what the entry lies in. A plan's number is left out, because
 * adding a plan renumbers the ones after it.
 */
export function keyOf({ title }: Entry, parentKey = ''): string {
  const name = plain(title).replace(NUMBERED, '');
  return createHash('sha256').update(`${parentKey}\n${name}`).digest('hex').slice(0, 16);
}
