// Data goes to stdout and messages to stderr. Whatever a user wrote passes through `escapeControls` first.
import { styleText } from 'node:util';
import { escapeControls, unicodeEscape } from '../../shared/support/text.ts';
import { write } from './pipe.ts';

export type Style = Parameters<typeof styleText>[0];

const CHUNK_LENGTH = 65_536;

/** Text for one line or one cell, coloured only if stdout is a terminal that wants it. */
export function inline(text: string, style?: Style): string {
  const plain = escapeControls(text.replace(/[\t\n\r\u2028\u2029]+/g, ' '));
  return style ? styleText(style, plain, { stream: process.stdout }) : plain;
}

/** Writes lines whose controls are already escaped. */
export async function printLines(lines: Iterable<string>): Promise<void> {
  let chunk = '';
  for (const line of lines) {
    chunk += `${line}\n`;
    if (chunk.length < CHUNK_LENGTH) continue;
    if (!(await write(chunk))) return;
    chunk = '';
  }
  if (chunk) process.stdout.write(chunk);
}

export function print(text: string): void {
  process.stdout.write(`${escapeControls(text)}\n`);
}

/** JSON leaves some control characters raw. Escaped, they read back the same. */
export function safeJson(json: string): string {
  return json.replace(/[\u007f-\u009f]/g, unicodeEscape);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${safeJson(JSON.stringify(value, undefined, process.stdout.isTTY ? 2 : 0))}\n`);
}

/** Prints what `printJson` would for one array of all the items, holding only a page at a time. */
export async function printJsonPages<Item>(
  pages: AsyncIterable<Item[]>,
  jsonOf: (item: Item) => unknown = (item) => item,
): Promise<void> {
  const indent = process.stdout.isTTY ? 2 : 0;
  let isOpen = false;
  for await (const page of pages) {
    if (page.length === 0) continue;
    const items = safeJson(JSON.stringify(page.map(jsonOf), undefined, indent)).slice(1, indent ? -2 : -1);
    if (!(await write(`${isOpen ? ',' : '['}${items}`))) return;
    isOpen = true;
  }
  await write(isOpen ? `${indent ? '\n' : ''}]\n` : '[]\n');
}

/** Prints `value` for `--json`, and otherwise what `forPeople` prints or returns. */
export async function printResult(
  { json }: { json?: boolean },
  value: unknown,
  forPeople: string | (() => void | Promise<void>),
): Promise<void> {
  if (json) printJson(value);
  else if (typeof forPeople === 'string') print(forPeople);
  else await forPeople();
}

export function printMessage(message: string): void {
  process.stderr.write(`${escapeControls(message)}\n`);
}

/** For a fault after which the command goes on, or ends in good order. */
export function fail(message: string): void {
  printMessage(`rouse: ${message}`);
  process.exitCode = 1;
}
