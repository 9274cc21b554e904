import { titleFault } from '../../services/ledger/jsonl/title.ts';
import type { PlanItem } from '../../shared/domain/schemas/beads.ts';
import { RouseError } from '../../shared/support/errors.ts';
import { lineError } from '../../shared/support/line-error.ts';
import { orderItems } from './plan/dependencies.ts';
import { keyOf } from './plan/names.ts';
import { lineageOf, readOutline, type Entry } from './plan/outline.ts';

function assignKeys(entries: Entry[], source: string): Map<Entry, string> {
  const keys = new Map<Entry, string>();
  const itemLines = new Map<string, number>();
  for (const entry of entries) {
    const key = keyOf(entry, entry.parent && keys.get(entry.parent));
    keys.set(entry, key);
    if (entry.kind !== 'item') continue;
    const fault = titleFault(entry.title);
    if (fault) throw lineError(source, entry.line, fault);
    const twin = itemLines.get(key);
    if (twin) throw lineError(source, entry.line, `line ${twin} has the same title and heading; reword one`);
    itemLines.set(key, entry.line);
  }
  return keys;
}

/** The item's own text, then its phase's goal, since the agent never sees the plan. */
function descriptionOf(item: Entry): string {
  const indents = item.body.map((line) => line.search(/\S/)).filter((indent) => indent >= 0);
  const margin = indents.reduce((least, indent) => Math.min(least, indent), Infinity);
  const text = item.body.map((line) => line.slice(margin).trimEnd()).join('\n');
  const phase = lineageOf(item).find(({ goal }) => goal);
  const goal = phase ? `Goal of ${phase.title || 'the plan'}: ${phase.goal}` : '';
  return `${text.trim()}\n\n${goal}`.trim();
}

/** Reads a Markdown plan, as docs/plans.md describes it. Each item comes after those that it depends on. */
export function parsePlan(text: string, source: string): PlanItem[] {
  const entries = readOutline(text, source);
  const keys = assignKeys(entries, source);
  const key = (entry: Entry): string => keys.get(entry) as string;
  const ordered = orderItems(entries, source);
  if (ordered.size === 0) {
    throw new RouseError('invalid', `${source} has no checklist items; write each as "- [ ] title"`);
  }
  return [...ordered].map(([item, waitsFor]) => {
    const lineage = lineageOf(item);
    const priority = lineage.find((entry) => entry.priority !== undefined)?.priority;
    return {
      key: key(item),
      line: item.line,
      title: item.title,
      description: descriptionOf(item),
      labels: [...(lineage.find((entry) => entry.labels)?.labels ?? [])],
      ...(priority !== undefined && { priority }),
      done: item.done,
      dependsOn: waitsFor.filter((other) => typeof other !== 'string').map(key),
      dependsOnBeads: waitsFor.filter((other) => typeof other === 'string'),
    };
  });
}
