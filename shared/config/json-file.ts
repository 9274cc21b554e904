import { readFileSync } from 'node:fs';
import { getNodeValue, parseTree, printParseErrorCode, type Node, type ParseError } from 'jsonc-parser';
import { lineError, shown } from '../support/line-error.ts';
import { decodeText, LINE_BREAK } from '../support/read-text.ts';

/** JSON would keep the last of two and say nothing. */
function repeatedKey({ type, children = [] }: Node): Node | undefined {
  const seen = new Set<unknown>();
  for (const child of children) {
    const key = type === 'object' ? child.children?.[0] : undefined;
    const found = key && seen.size === seen.add(key.value).size ? key : repeatedKey(child);
    if (found) return found;
  }
  return undefined;
}

/** Reads JSON that a person has typed: comments and trailing commas are fine, and a fault is named by its line. */
export function readJsonFile(file: string): unknown {
  const text = decodeText(readFileSync(file), file);
  const fault = (offset: number, cause: string): Error =>
    lineError(file, text.slice(0, offset).split(LINE_BREAK).length, cause);
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  const [error] = errors;
  if (error)
    throw fault(
      error.offset,
      `this is not JSON: ${printParseErrorCode(error.error)
        .replace(/\B[A-Z]/g, ' $&')
        .toLowerCase()}`,
    );
  const twice = tree && repeatedKey(tree);
  if (twice) throw fault(twice.offset, `${shown(twice.value)} is there twice`);
  return tree && getNodeValue(tree);
}
