import type { Annotations } from './annotations.ts';

export interface Line {
  /** Counted from 1. */
  line: number;
  text: string;
  /** The line on which its code fence opens, if it lies in one. */
  fence?: number;
}

/** A heading or a checklist item. */
export interface Entry extends Annotations {
  kind: 'heading' | 'item';
  line: number;
  title: string;
  parent?: Entry;
  children: Entry[];
  done: boolean;
  /** Kiro's `[ ]*`. Nothing waits for it, unless it names it. */
  optional: boolean;
  /** Its further lines, without those of the entries inside it. */
  body: Line[];
  /** A heading's `Goal:` line. */
  goal?: string;
  /** What the prose of a task list says that it waits for. */
  waitsFor: Set<Prerequisite>;
}

/** An entry of the plan, or the id of a bead outside it. */
export type Prerequisite = Entry | string;

export interface Outline {
  source: string;
  /** Stands for the file, whose statements come before any heading. */
  root: Entry;
  /** Every line, with a gap for each line of a comment. */
  lines: (Line | undefined)[];
  isTaskList: boolean;
  /** Tells the user of something on a line that was not applied, or may not mean what it was taken to. */
  note: (line: number, text: string) => void;
}

/** The entry and all that it lies in, innermost first. */
export function lineageOf(entry: Entry): Entry[] {
  return entry.parent ? [entry, ...lineageOf(entry.parent)] : [entry];
}

/** All that lies in the entry, in the order of the file. */
export function entriesIn(entry: Entry): Entry[] {
  return entry.children.flatMap((child) => [child, ...entriesIn(child)]);
}

export function holdsItems(entry: Entry): boolean {
  return entry.kind === 'item' || entry.children.some(holdsItems);
}
