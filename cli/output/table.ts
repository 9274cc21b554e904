import { inline, printLines, type Style } from './print.ts';

export type Cell = string | number | undefined | { text: string; style?: Style };

const MIN_LAST_WIDTH = 20;
const BORDERS = `top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right
  left left-mid mid mid-mid right right-mid middle`.split(/\s+/);

function textOf(cell: Cell): string {
  return typeof cell === 'object' ? inline(cell.text, cell.style) : inline(String(cell ?? ''));
}

/** `widest` is the width that each column has needed so far, and is raised to what these rows need. */
async function aligned(rows: string[][], widest: number[]): Promise<string[]> {
  const [{ default: Table }, { default: widthOf }] = await Promise.all([
    import('cli-table3'),
    import('string-width'),
  ]);
  for (const row of rows)
    row.forEach((cell, column) => (widest[column] = Math.max(widest[column] ?? 0, widthOf(cell) + 2)));
  const widths = [...widest];
  const last = widths.pop() ?? 0;
  const room = widths.reduce((left, width) => left - width, process.stdout.columns || Infinity);
  const options = {
    chars: Object.fromEntries(BORDERS.map((name) => [name, ''])),
    style: { 'padding-left': 0, 'padding-right': 2, border: [], compact: true },
    colWidths: [...widths, Math.min(last, Math.max(room, MIN_LAST_WIDTH))],
  };
  // A row at a time, since the library's cost grows faster than its rows.
  return rows.map((row) => {
    const table = new Table(options);
    table.push(row);
    return table.toString().trimEnd();
  });
}

/** On a terminal: a heading, aligned columns, the last cut to fit. Elsewhere: whole cells between tabs. */
export function printTable(heading: string[], rows: Cell[][]): Promise<void> {
  return printTablePages(heading, [rows], (row) => row);
}

/** The same, holding only a page at a time. A later page may widen a column. */
export async function printTablePages<Item>(
  heading: string[],
  pages: AsyncIterable<Item[]> | Iterable<Item[]>,
  rowOf: (item: Item) => Cell[],
): Promise<void> {
  const head = heading.length > 0 ? [heading.map((name) => inline(name, 'dim'))] : [];
  const widest: number[] = [];
  for await (const page of pages) {
    const cells = page.map((item) => rowOf(item).map(textOf));
    if (!process.stdout.isTTY) await printLines(cells.map((row) => row.join('\t')));
    else if (cells.length > 0) await printLines(await aligned([...head.splice(0), ...cells], widest));
    if (!process.stdout.writable) return;
  }
}
