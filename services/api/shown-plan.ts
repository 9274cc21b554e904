// How a plan's beads are shown, by `rouse plan`, the MCP tool and the API.
import type { Planned } from '../../shared/domain/schemas/beads.ts';

export function fateOf({ existing, ticked, item }: Planned): 'new' | 'existing' | 'done' {
  return existing && !ticked ? 'existing' : item.done ? 'done' : 'new';
}

/** In a dry run a new bead has no id yet, so its line stands for it. */
export function shownIds(planned: Planned[], dryRun = false): (id: string) => string {
  const lines = new Map(
    planned.filter(({ existing }) => dryRun && !existing).map(({ id, item }) => [id, item.line]),
  );
  return (id) => (lines.has(id) ? `line ${lines.get(id)}` : id);
}

export interface PlanRow {
  id: string;
  title: string;
  labels: string[];
  plan: ReturnType<typeof fateOf>;
  dependsOn: string[];
}

export function planRows(planned: Planned[], dryRun = false): PlanRow[] {
  const shown = shownIds(planned, dryRun);
  return planned.map((each) => ({
    id: shown(each.id),
    title: each.item.title,
    labels: each.item.labels,
    plan: fateOf(each),
    dependsOn: each.dependsOn.map(shown),
  }));
}

/** What the reader of the plan did not apply. Its user must see this, since work or its order may be missing. */
export function notesOf(planned: Planned[]): string[] {
  return planned.flatMap(({ item }) => item.notes ?? []);
}
