import { titleFault } from '../../services/ledger/jsonl/title.ts';
import type { PlanItem } from '../../shared/domain/schemas/beads.ts';
import { RouseError } from '../../shared/support/errors.ts';
import { lineError } from '../../shared/support/line-error.ts';
import { orderItems } from './plan/dependencies.ts';
import { entriesIn, lineageOf, type Entry, type Outline, type Prerequisite } from './plan/entry.ts';
import { descriptionOf, titleOf } from './plan/item-text.ts';
import { keyOf } from './plan/names.ts';
import { readOutline } from './plan/outline.ts';
import { addListedOrder } from './plan/task-list/listed-order.ts';
import { namesTask } from './plan/task-list/numbers.ts';
import { shapeTasks } from './plan/task-list/shape.ts';
import { readStatedOrder } from './plan/task-list/stated-order.ts';

const OPTIONAL_PRIORITY = 4;

/** Keys follow the file as it is written, so they are given before the entries of a task list are rearranged. */
function assignKeys({ root, source, isTaskList }: Outline): Map<Entry, string> {
  const keys = new Map<Entry, string>();
  const twins = new Map<string, { line: number; count: number }>();
  for (const entry of entriesIn(root)) {
    const key = keyOf(entry, entry.parent && keys.get(entry.parent));
    const twin = twins.get(key);
    if (twin && entry.kind === 'item' && !isTaskList)
      throw lineError(source, entry.line, `line ${twin.line} has the same title and heading; reword one`);
    // In a list that runs in order, "Run the tests" may well come twice.
    const isTask = entry.kind === 'item' || namesTask(entry.title);
    keys.set(entry, twin && isTask ? `${key}-${++twin.count}` : key);
    if (!twin && isTask) twins.set(key, { line: entry.line, count: 1 });
  }
  return keys;
}

function order(outline: Outline): Map<Entry, Prerequisite[]> {
  if (!outline.isTaskList) return orderItems(outline);
  shapeTasks(outline);
  const waits = readStatedOrder(outline);
  return addListedOrder(orderItems(outline), waits, outline);
}

/**
 * Reads a Markdown plan, as docs/plans.md describes it. Each item comes after those that it depends on. `source` names
 * the text in messages, and `path` is its file as an agent would find it. The first item carries the plan's notes.
 */
export function parsePlan(text: string, source: string, path?: string): PlanItem[] {
  const notes = new Map<string, number>();
  const outline = readOutline(text, source, path, (line, note) => notes.set(`Line ${line}: ${note}.`, line));
  const keys = assignKeys(outline);
  const key = (entry: Entry): string => keys.get(entry) as string;
  const ordered = order(outline);
  if (ordered.size === 0) {
    throw new RouseError('invalid', `${source} has no checklist items; write each as "- [ ] title"`);
  }
  return [...ordered].map(([item, waitsFor], index) => {
    const title = titleOf(item);
    const fault = titleFault(title);
    if (fault) throw lineError(source, item.line, fault);
    const lineage = lineageOf(item);
    const inherited = lineage.find((entry) => entry.priority !== undefined)?.priority;
    const priority = item.priority ?? (item.optional ? OPTIONAL_PRIORITY : inherited);
    return {
      key: key(item),
      line: item.line,
      title,
      description: descriptionOf(item, outline.isTaskList, path),
      labels: [...(lineage.find((entry) => entry.labels)?.labels ?? [])],
      ...(priority !== undefined && { priority }),
      done: item.done,
      dependsOn: waitsFor.filter((other) => typeof other !== 'string').map(key),
      dependsOnBeads: waitsFor.filter((other) => typeof other === 'string'),
      ...(index === 0 &&
        notes.size > 0 && { notes: [...notes].sort((a, b) => a[1] - b[1]).map(([note]) => note) }),
    };
  });
}
