import { lineError, shown } from '../../../shared/support/line-error.ts';

export interface Place {
  source: string;
  line: number;
}

/** What a plan states about an item or a heading. */
export interface Annotations {
  id?: string;
  labels?: string[];
  priority?: number;
  after: { names: string; line: number }[];
}

const FIELD = String.raw`labels?|priority|after|depends[ _-]on|blocked[ _-]by|id`;
const STATEMENT = new RegExp(String.raw`^[*_]{0,2}(${FIELD})[*_]{0,2} ?:(?:[*_]{1,2}(?=\s|$))?(.*)$`, 'is');
const NEXT_STATEMENT = new RegExp(String.raw`;|,(?=\s?(?:${FIELD}) ?:)`, 'i');
const MISSPELT = /^(?:lab[el]|prio|depen|aft)[a-z]{0,8} ?:/i;

/** spec-kit ranks its user stories from P1 to as many as there are, anywhere in the heading. */
const STORY_PRIORITY = /\s*\(priority: ?P(\d+)[^():;]*\)/i;

export const NOTHING = /^(?:nothing|none|n\/a|[-–—])\.?$/i;

export function isStatement(text: string): boolean {
  return STATEMENT.test(text.trim());
}

/** The field that the line states, in lower case. */
export function fieldOf(text: string): string | undefined {
  return STATEMENT.exec(text.trim())?.[1]?.toLowerCase();
}

/** The names in a line such as `Depends on: a, b`. */
export function statedPrerequisites(text: string): string | undefined {
  const [, field = '', names] = STATEMENT.exec(text.trim().replace(/^depends:/i, 'after:')) ?? [];
  return /^(?:after|depends|blocked)/i.test(field) ? names?.trim() : undefined;
}

/** Splits `text (remark)` at the bracket that matches its last character. */
function lastBracket(text: string): { before: string; inside: string } | undefined {
  if (!text.endsWith(')')) return undefined;
  for (let at = text.length - 1, depth = 0; at >= 0; at--) {
    if (text[at] === ')') depth++;
    if (text[at] === '(' && --depth === 0) {
      return { before: text.slice(0, at).trimEnd(), inside: text.slice(at + 1, -1).trim() };
    }
  }
  return undefined;
}

export function withoutRemarks(text: string): string {
  let depth = 0;
  let kept = '';
  for (const character of text) {
    if (character === '(') depth++;
    else if (character === ')' && depth > 0) depth--;
    else if (depth === 0) kept += character;
  }
  return depth === 0 ? kept.trim() : text;
}

/** Records one statement, such as `**Depends on:** Phase 1`. */
export function applyStatement(statement: string, target: Annotations, { source, line }: Place): void {
  const fault = (cause: string): Error => lineError(source, line, cause);
  const [, written, rest] = STATEMENT.exec(statement.trim()) ?? [];
  if (written === undefined || rest === undefined) {
    throw fault(`expected labels:, priority:, after: or id:, but found ${shown(statement.trim())}`);
  }
  const field = written.toLowerCase();
  const value = rest.replaceAll('`', '').trim();
  if (value === '') throw fault(`"${written}:" needs its value on the same line`);

  if (field.startsWith('label')) {
    const labels = NOTHING.test(value) ? [] : value.split(',').map((label) => label.trim());
    const spaced = labels.find((label) => /\s/.test(label));
    if (spaced) throw fault(`put commas between the labels in ${shown(spaced)}`);
    target.labels = [...new Set([...(target.labels ?? []), ...labels])].filter((label) => label !== '');
    if (target.labels.length > 100) throw fault('there are more than 100 labels');
  } else if (field === 'priority') {
    const digit = /^p?([0-4])$/i.exec(withoutRemarks(value))?.[1];
    if (digit === undefined) throw fault(`priority must be 0 (most urgent) to 4, but is ${shown(value)}`);
    if (target.priority !== undefined) throw fault('priority is given twice');
    target.priority = Number(digit);
  } else if (field === 'id') {
    if (/[\s,]/.test(value)) throw fault(`an id is one word, but this is ${shown(value)}`);
    if (target.id !== undefined) throw fault('id is given twice');
    target.id = value;
  } else {
    target.after.push({ names: value, line });
  }
}

/** Records the `(labels: a; after: b)` groups that end a line, and returns the line without them. */
export function takeAnnotations(line: string, target: Annotations, place: Place): string {
  let text = line.trimEnd();
  const rank = STORY_PRIORITY.exec(text)?.[1];
  if (rank !== undefined) {
    applyStatement(`priority: ${Math.min(Number(rank), 4)}`, target, place);
    text = text.replace(STORY_PRIORITY, '');
  }
  for (let group = lastBracket(text); group; group = lastBracket(text)) {
    if (!isStatement(group.inside) && !MISSPELT.test(group.inside)) break;
    for (const statement of group.inside.split(NEXT_STATEMENT)) {
      if (statement.trim() !== '') applyStatement(statement, target, place);
    }
    text = group.before;
  }
  const stray = /[([](?:labels?|priority|after|depends on):/i.exec(text.replace(/`[^`]*`/g, ''));
  if (stray) {
    const cause = `${shown(stray[0])} must be in round brackets that close at the end of the line`;
    throw lineError(place.source, place.line, cause);
  }
  return text;
}
