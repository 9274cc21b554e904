// What the prose of a task list has said so far about who waits for whom.
import { shown } from '../../../../shared/support/line-error.ts';
import { checkEdgeCount } from '../dependencies.ts';
import { lineageOf, type Entry, type Outline } from '../entry.ts';

const liesIn = (inner: Entry, outer: Entry): boolean => lineageOf(inner).includes(outer);

/** Whether `from` cannot be finished before some of `to` is. */
function needs(from: Entry, to: Entry): boolean {
  const seen = new Set([from]);
  for (const entry of seen) {
    if (liesIn(entry, to)) return true;
    for (const next of [...entry.children, ...lineageOf(entry).flatMap(({ waitsFor }) => [...waitsFor])])
      if (typeof next !== 'string') seen.add(next);
  }
  return false;
}

/** Such as "3, 7-9". */
function spans(lines: number[]): string {
  const all = new Set(lines);
  const starts = [...all].filter((line) => !all.has(line - 1)).sort((a, b) => a - b);
  const written = starts.map((start) => {
    let end = start;
    while (all.has(end + 1)) end++;
    return end > start ? `${start}-${end}` : `${start}`;
  });
  return written.join(', ');
}

export class Waits {
  /** Tasks whose place is given by Kiro's waves, and not by the list. */
  readonly inWaves = new Set<Entry>();
  /** Headings such as "Wave 2", whose tasks the plan says may run together. */
  readonly parallelWaves = new Set<Entry>();
  readonly #released = new Set<Entry>();
  readonly #keptInPlace = new Set<Entry>();
  readonly #onLater: { waiting: Entry; first: Entry; line: number }[] = [];
  readonly #unread: number[] = [];
  #pairs = 0;

  constructor(
    private readonly outline: Outline,
    readonly stories: ReadonlySet<Entry>,
  ) {}

  /** False unless all of it could be applied. */
  add(waiting: Entry[], first: Entry[], line: number, mayComeLater: boolean): boolean {
    checkEdgeCount((this.#pairs += waiting.length * first.length), this.outline.source, line);
    let whole = waiting.length > 0 && first.length > 0;
    for (const entry of waiting) {
      for (const other of first) {
        // A task waits for its subtasks anyway.
        if (entry === other || (entry.kind === 'item' && liesIn(other, entry))) continue;
        if (liesIn(entry, other) || liesIn(other, entry)) whole = false;
        else if (other.line < entry.line) entry.waitsFor.add(other);
        else if (mayComeLater) this.#onLater.push({ waiting: entry, first: other, line });
        else whole = false;
      }
    }
    return whole;
  }

  /** The plan says what these phases need, so they need not follow every phase that is listed before them. */
  release(entries: Entry[]): void {
    for (const entry of entries) if (entry.kind === 'heading') this.#released.add(entry);
  }

  /** Something that was said of these was not understood. This outweighs `release`. */
  keepInPlace(entries: Entry[]): void {
    for (const entry of entries) this.#keptInPlace.add(entry);
  }

  unread(line: number, about: Entry[]): void {
    this.#unread.push(line);
    this.keepInPlace(about);
  }

  isReleased(entry: Entry): boolean {
    return this.#released.has(entry) && !this.#keptInPlace.has(entry);
  }

  /** Only a wait for something that is listed later can close a cycle, so those come last, each with a check. */
  settle(): void {
    for (const { waiting, first, line } of this.#onLater) {
      if (!needs(first, waiting)) {
        waiting.waitsFor.add(first);
        continue;
      }
      this.keepInPlace([waiting]);
      const cause = `${shown(waiting.title)} cannot wait for line ${first.line}, which itself waits for it`;
      this.outline.note(line, `${cause}; the order of the list holds there`);
    }
    if (this.#unread.length === 0) return;
    const first = this.#unread.reduce((least, line) => Math.min(least, line));
    const others = spans(this.#unread.filter((line) => line !== first));
    const cause = `could not match the order stated here${others && `, and on ${/\D/.test(others) ? 'lines' : 'line'} ${others},`} to tasks`;
    this.outline.note(first, `${cause}; the order of the list holds there`);
  }
}
