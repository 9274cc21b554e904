// Work flows down the page, in rows that are never wider than it, so that nothing has to be shrunk.
// Nothing here knows a bead's state, so a bead that closes moves nothing.
import type { Frame } from './frames.ts';

const MIN_COLUMN = 180;
/** Around a frame's tiles, between them, and between rows of frames. */
const PADDING = 6;
const GAP = { x: 24, y: 8 };
const ROW_GAP = 30;
const MARGIN = 8;
/** Arrows that share a way down lie this far apart. */
const LANES = [0, -3, 3];

export interface Box {
  left: number;
  top: number;
  width: number;
  height: number;
}

export interface Layout {
  height: number;
  /** A tile's box is measured from its frame's. */
  frames: (Frame & { box: Box; tiles: { id: string; box: Box }[] })[];
  arrows: { from: string; to: string; path: string }[];
}

interface Seat {
  frame: Frame;
  row: number;
  column: number;
  /** In tiles. */
  across: number;
  down: number;
}

/** Gives each frame the highest row that has room for it, as nearly under what comes before it as it can be. */
function seatsOf(frames: Frame[], columns: number): Map<string, Seat> {
  const seats = new Map<string, Seat>();
  const roots = frames.filter(({ before }) => before.length === 0).length;
  const taken: boolean[][] = [];
  for (const frame of frames) {
    const across = Math.min(frame.ids.length, columns);
    const down = Math.ceil(frame.ids.length / across);
    const above = frame.before.flatMap((key) => seats.get(key) ?? []);
    const middle = above.reduce((sum, seat) => sum + seat.column + seat.across / 2, 0) / above.length;
    const wanted = (above.length > 0 ? middle : roots > 1 ? 0 : columns / 2) - across / 2;
    const nearestFirst = [...Array(columns - across + 1).keys()].sort(
      (a, b) => Math.abs(a - wanted) - Math.abs(b - wanted),
    );
    for (let row = Math.max(-1, ...above.map((seat) => seat.row)) + 1; !seats.has(frame.key); row++) {
      const cells = (taken[row] ??= Array<boolean>(columns).fill(false));
      const column = nearestFirst.find((first) => !cells.slice(first, first + across).includes(true));
      if (column === undefined) continue;
      cells.fill(true, column, column + across);
      seats.set(frame.key, { frame, row, column, across, down });
    }
  }
  return seats;
}

const clamp = (value: number, low: number, high: number): number => Math.min(high, Math.max(low, value));
const bend = (x1: number, y1: number, x2: number): string =>
  `C${x1},${y1 + ROW_GAP / 2} ${x2},${y1 + ROW_GAP / 4} ${x2},${y1 + ROW_GAP - 7}`;

export function layoutOf(frames: Frame[], width: number, tileHeight: number): Layout {
  const columns = Math.max(2, Math.floor(width / MIN_COLUMN));
  const pitch = (width - 2 * MARGIN) / columns;
  const seats = seatsOf(frames, columns);
  const rows = Map.groupBy(seats.values(), ({ row }) => row);
  const heightOf = ({ down }: Seat): number => down * (tileHeight + GAP.y) - GAP.y + 2 * PADDING;
  const tops = [0];
  const topOf = (row: number): number => tops[row] ?? 0;
  for (let row = 0; row < rows.size; row++)
    tops.push(topOf(row) + Math.max(...(rows.get(row) ?? []).map(heightOf)) + ROW_GAP);

  /** `position` counts columns from the left edge, so a whole number lies between two of them. */
  const xAt = (position: number): number => MARGIN + position * pitch;
  const boxOf = (seat: Seat): Box => ({
    left: xAt(seat.column) + GAP.x / 2 - PADDING,
    top: topOf(seat.row),
    width: seat.across * pitch - GAP.x + 2 * PADDING,
    height: heightOf(seat),
  });
  const tileOf = ({ across }: Seat, index: number): Box => ({
    left: PADDING + (index % across) * pitch,
    top: PADDING + Math.floor(index / across) * (tileHeight + GAP.y),
    width: pitch - GAP.x,
    height: tileHeight,
  });

  /** An arrow that passes other rows goes down between their frames. */
  function pathOf(from: Seat, to: Seat, lane: number): string {
    const facing = (seat: Seat, position: number): number =>
      clamp(position, seat.column + 0.5, seat.column + seat.across - 0.5);
    const narrower = from.across < to.across ? from : to;
    const start = facing(from, narrower.column + narrower.across / 2);
    const end = facing(to, start);
    const inset = from.frame.ids.length > 1 ? 0 : PADDING;
    const y = topOf(from.row + 1) - ROW_GAP;
    const leaving = `M${xAt(start)},${topOf(from.row) + heightOf(from) - inset} V${y}`;
    const arriving = `V${topOf(to.row) + (to.frame.ids.length > 1 ? 0 : PADDING) - 1}`;
    if (to.row === from.row + 1) return `${leaving} ${bend(xAt(start), y, xAt(end))} ${arriving}`;
    const passed = [...seats.values()].filter(({ row }) => row > from.row && row < to.row);
    const detour = (position: number): number => Math.hypot(position - start, position - end);
    const [way = 0] = Array.from({ length: 2 * columns + 1 }, (_, half) => half / 2)
      .filter(
        (position) => !passed.some(({ column, across }) => position > column && position < column + across),
      )
      .sort((a, b) => detour(a) - detour(b));
    const x = xAt(way) + (Number.isInteger(way) ? lane : 0);
    const last = topOf(to.row) - ROW_GAP;
    return `${leaving} ${bend(xAt(start), y, x)} V${last} ${bend(x, last, xAt(end))} ${arriving}`;
  }

  return {
    height: topOf(rows.size) - ROW_GAP,
    frames: [...seats.values()].map((seat) => ({
      ...seat.frame,
      box: boxOf(seat),
      tiles: seat.frame.ids.map((id, index) => ({ id, box: tileOf(seat, index) })),
    })),
    arrows: [...seats.values()].flatMap((to, index) =>
      to.frame.before
        .flatMap((key) => seats.get(key) ?? [])
        .map((from) => ({
          from: from.frame.key,
          to: to.frame.key,
          path: pathOf(from, to, LANES[index % LANES.length] ?? 0),
        })),
    ),
  };
}
