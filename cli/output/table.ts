import { inline, printLines, type Style } from './print.ts';

export type Cell = string | number | undefined | { text: string; style?: Style };

const MIN_LAST_WIDTH = 20;
const BORDERS = `top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right
  left left-mid mid mid-mid right right-mid middle`.split(/\s+/);

function textOf(cell: Cell): string {
  return typeof cell === 'object' ? inline(cell.text, cell.style) : inline(String(cell ?? ''));
}

async function aligned(rows: string[][]): Promise<string[]> {
  const [{ default: Table }, { default: widthOf }] = await Promise.all([
    import('cli-table3'),
    import('string-width'),
  ]);
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, widthOf(row[column] ?? '') + 2), 0),
  );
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
export async function printTable(heading: string[], rows: Cell[][]): Promise<void> {
  const cells = rows.map((row) => row.map(textOf));
  if (!process.stdout.isTTY) return printLines(cells.map((row) => row.join('\t')));
  const head = heading.length > 0 ? [heading.map((name) => inline(name, 'dim'))] : [];
  if (rows.length > 0) await printLines(await aligned([...head, ...cells]));
}
