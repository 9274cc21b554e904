import { inline } from './print.ts';

/** What starts emphasis, code, a link, HTML, an entity, a cell or a formula, and what makes a link of a bare address. */
const MARKUP = /[\\`*_~[\]<>&|$@#]|:(?=\/\/)|(?<=www)\./gi;

/** Someone's text as part of a line of Markdown, where it shows as it was written. */
export function markdownText(text: string): string {
  return inline(text).replace(MARKUP, '\\$&');
}

export function markdownTable(heading: string[], rows: string[][]): string[] {
  const line = (cells: string[]): string => `| ${cells.join(' | ')} |`;
  return [line(heading), line(heading.map(() => '---')), ...rows.map((row) => line(row.map(markdownText)))];
}
