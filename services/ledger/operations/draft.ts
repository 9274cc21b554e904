import type { NewBead } from '../../../shared/domain/schemas/beads.ts';
import { unique } from '../../../shared/support/lists.ts';
import type { Draft, Link } from '../backends/ledger.ts';
import { checkDraftLinks, checkFields } from './rules.ts';

/** Fills in the defaults, and refuses what is wrong whatever the ledger holds. */
export function draftOf(input: NewBead): Omit<Draft, 'metadata'> {
  const { description, priority = 2, type = 'task', assignee, parent } = input;
  const title = input.title.trim();
  const labels = unique(input.labels?.map((label) => label.trim()) ?? []);
  checkFields({ title, description, priority, labels });
  const links: Link[] = [
    ...unique(input.dependsOn?.map((id) => id.trim()) ?? []).map((target) => ({ target, type: 'blocks' })),
    ...(parent ? [{ target: parent, type: 'parent-child' }] : []),
    ...(input.links ?? []),
  ];
  checkDraftLinks(links);
  return { title, description, labels, priority, type, assignee, links };
}
