// How a plan's beads are shown, by `rouse plan` and by the API.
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
