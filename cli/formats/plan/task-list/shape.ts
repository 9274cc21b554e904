// Decides which parts of a task list are its tasks, and which task lies in which.
import { shown } from '../../../../shared/support/line-error.ts';
import { entriesIn, lineageOf, type Entry, type Outline } from '../entry.ts';
import { namesTask, numberOf, withoutMarks } from './numbers.ts';

const DONE_MARK = /^(?:- )?\[[xX]\]|[✅✔✓☑]|[[(](?:complete|completed|done)[\])]/iu;
const NUMBERED_SECTION = /^\W*(?:\p{L}+ )?\d/u;

const isNumberedItem = (entry: Entry): boolean =>
  entry.kind === 'item' && numberOf(entry.title) !== undefined;

/** Makes one task of the entry, with all that lies in it as its description. */
function fold(task: Entry, { lines }: Outline): void {
  const inner = entriesIn(task);
  const last = [task, ...inner].reduce(
    (most, { line, body }) => Math.max(most, body.at(-1)?.line ?? line),
    0,
  );
  task.after.push(...inner.flatMap(({ after }) => after));
  task.body = lines.slice(task.line, last).filter((line) => line !== undefined);
  task.children = [];
}

/** The checkboxes in a numbered task are its steps and criteria, unless they have numbers of their own. */
function foldSteps(entry: Entry, outline: Outline): void {
  const inner = entriesIn(entry);
  const hasTasks = inner.some((each) =>
    each.kind === 'item' ? isNumberedItem(each) : namesTask(each.title),
  );
  if (hasTasks || !(isNumberedItem(entry) || (entry.kind === 'heading' && namesTask(entry.title))))
    return entry.children.forEach((child) => foldSteps(child, outline));
  if (entry.kind === 'heading') {
    const boxes = inner.filter(({ kind }) => kind === 'item');
    entry.done = DONE_MARK.test(entry.title) || (boxes.length > 0 && boxes.every(({ done }) => done));
    entry.title = withoutMarks(entry.title);
    entry.kind = 'item';
  }
  fold(entry, outline);
}

/** A task may have a checkbox, and further down a heading with its details. Any other repeat of a number is reported. */
function uniteRepeats({ root, note }: Outline, headings: ReadonlySet<Entry>): void {
  const firsts = new Map<string | undefined, Entry>();
  for (const task of entriesIn(root).filter(isNumberedItem)) {
    const first = firsts.get(numberOf(task.title));
    if (!first) {
      firsts.set(numberOf(task.title), task);
    } else if (headings.has(task) !== headings.has(first)) {
      const [box, details] = headings.has(task) ? [first, task] : [task, first];
      box.body = box.body.concat(details.body);
      box.after.push(...details.after);
      details.parent?.children.splice(details.parent.children.indexOf(details), 1);
    } else if (!task.done) {
      note(task.line, `line ${first.line} has the same task number; each makes a bead`);
    }
  }
}

/** Beside numbered tasks, a section of bare checkboxes is a checklist for the reader, such as "Definition of done". */
function dropChecklists({ root, note }: Outline): void {
  const entries = entriesIn(root);
  if (entries.filter(isNumberedItem).length === 0) return;
  const amongTasks = new Set(entries.filter(isNumberedItem).map(({ parent }) => parent));
  for (const section of [root, ...entries]) {
    if (section.kind !== 'heading' || amongTasks.has(section)) continue;
    if (lineageOf(section).some(({ title, parent }) => parent?.parent && NUMBERED_SECTION.test(title)))
      continue;
    if (NUMBERED_SECTION.test(section.title)) continue;
    const open = section.children.find(({ kind, done }) => kind === 'item' && !done);
    if (open)
      note(
        open.line,
        `the checkboxes under ${shown(section.title)} have no task numbers, so they make no beads`,
      );
    section.children = section.children.filter(({ kind }) => kind === 'heading');
  }
}

function move(children: Entry[], parent: Entry): void {
  parent.children = children;
  for (const child of children) child.parent = parent;
}

/** Kiro often leaves 2.1 unindented below 2. Optional subtasks alone are tests of their task, so they follow it. */
function nestByNumber(section: Entry): void {
  const outer: Entry[] = [];
  for (const child of section.children) {
    const last = outer.at(-1);
    const number = last?.kind === 'item' && numberOf(last.title);
    if (last && number && numberOf(child.title)?.startsWith(`${number}.`)) {
      last.children.push(child);
      child.parent = last;
    } else {
      outer.push(child);
    }
  }
  const withTests = outer.flatMap((child) =>
    child.kind === 'item' && child.children.every(({ optional }) => optional)
      ? [child, ...child.children.splice(0)]
      : child,
  );
  move(withTests, section);
  withTests.forEach(nestByNumber);
}

export function shapeTasks(outline: Outline): void {
  const headings = new Set(entriesIn(outline.root).filter(({ kind }) => kind === 'heading'));
  foldSteps(outline.root, outline);
  uniteRepeats(outline, headings);
  dropChecklists(outline);
  nestByNumber(outline.root);
  for (const item of entriesIn(outline.root)) {
    if (item.kind !== 'item' || item.done || !/^[^~]{0,24}~~.*~~/.test(item.title)) continue;
    item.done = true;
    outline.note(item.line, 'this task is struck out, so it counts as done');
  }
}
