import { titleFault } from '../../services/ledger/jsonl/title.ts';
import type { Comment } from '../../shared/domain/bead.ts';
import { RouseError } from '../../shared/support/errors.ts';
import { shown } from '../../shared/support/line-error.ts';
import { unicodeEscape } from '../../shared/support/text.ts';
import { decodeWord, encodeWord } from './word.ts';

export type CommLine =
  | { verb: 'ASK' | 'ANSWER'; id: string; text: string }
  | { verb: 'DELEGATE'; id: string; label: string; title: string };

const USAGE = {
  ASK: 'ASK <id> "text"',
  ANSWER: 'ANSWER <id> "text"',
  DELEGATE: 'DELEGATE <id> <label> "title"',
};

const CLOSING_QUOTES: Record<string, string> = { '"': '"', '“': '”', "'": "'", '‘': '’' };

function firstWord(text: string): [word: string, rest: string] {
  const end = text.search(/\s|$/);
  return [text.slice(0, end), text.slice(end).trimStart()];
}

/**
 * Undefined if the quote is never closed. As in a shell, only `\"` and `\\` are escapes, so that
 * `C:\new` arrives as typed.
 */
function unquote(text: string): string | undefined {
  const closing = CLOSING_QUOTES[text.charAt(0)];
  if (closing === undefined) return text;
  if (text.length < 2 || !text.endsWith(closing)) return undefined;
  const inner = text.slice(1, -1);
  return closing === '"' ? inner.replace(/\\(["\\])/g, '$1') : inner;
}

/** Undefined for blank lines and for those that other commands print. The caller adds the line number. */
export function parseCommLine(line: string): CommLine | undefined {
  const [first, afterVerb] = firstWord(line.trim());
  const verb = first.toUpperCase();
  if (verb === '' || verb === 'WAKE' || verb === 'COMMENT') return undefined;
  if (verb !== 'ASK' && verb !== 'ANSWER' && verb !== 'DELEGATE') {
    throw new RouseError('invalid', `expected ASK, ANSWER or DELEGATE, but found ${shown(first)}`);
  }

  const fault = (cause: string): RouseError => new RouseError('invalid', `${cause}; write ${USAGE[verb]}`);
  let rest = afterVerb;
  const word = (name: string): string => {
    const [found, after] = firstWord(rest);
    if (found === '' || found.charAt(0) in CLOSING_QUOTES) throw fault(`the ${name} is missing or in quotes`);
    rest = after;
    return decodeWord(found);
  };
  const remainder = (name: string): string => {
    const text = unquote(rest);
    if (text === undefined) throw fault(`the ${name} opens with a quote but does not end with one`);
    if (text.trim() === '') throw fault(`the ${name} is missing`);
    return text;
  };

  const id = word('id');
  if (verb !== 'DELEGATE') return { verb, id, text: remainder('text') };
  const label = word('label');
  const title = remainder('title');
  const cause = titleFault(title);
  if (cause) throw new RouseError('invalid', cause);
  return { verb, id, label, title };
}

/** The text is a JSON string, in which nothing that a terminal or a reader of lines acts on is left raw. */
export function formatComment(comment: Comment): string {
  const text = JSON.stringify(comment.text).replace(/[\u007f-\u009f\u2028\u2029]/g, unicodeEscape);
  return `COMMENT ${encodeWord(comment.issue_id)} ${encodeWord(comment.author) || '-'} ${text}`;
}
