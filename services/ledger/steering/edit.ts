import type { Input, Output } from '../../../shared/protocol/catalog.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import { requireBead } from '../../../shared/store/view/view.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { unique } from '../../../shared/support/lists.ts';
import { requireAsSeen } from '../operations/expected.ts';
import { lockedWrite } from '../operations/locked-write.ts';
import { checkFields } from '../operations/rules.ts';
import type { WritableStore } from '../writable-store.ts';

/** Changes only the fields that are given. A running agent hears of it as of any other change to its bead. */
export function edit(store: WritableStore, input: Input<'edit'>, caller: Caller): Promise<Output<'edit'>> {
  const { id, priority } = input;
  const title = input.title?.trim();
  const description = input.description?.trim() === '' ? '' : input.description;
  const labels = input.labels && unique(input.labels.map((label) => label.trim()));
  if ([title, description, labels, priority].every((field) => field === undefined))
    throw new RouseError('invalid', 'Give a title, a description, labels or a priority.');
  checkFields({ title, description, priority, labels });
  return lockedWrite(store, caller, [id], async () => {
    const old = requireBead(store.view, id);
    await requireAsSeen(store, 'edit', input);
    const addLabels = labels?.filter((label) => !old.labels?.includes(label)) ?? [];
    const removeLabels = old.labels?.filter((label) => labels?.includes(label) === false) ?? [];
    const changed = {
      title: title === old.title ? undefined : title,
      description: description === (old.description ?? '') ? undefined : description,
      priority: priority === old.priority ? undefined : priority,
    };
    if ([...Object.values(changed), ...addLabels, ...removeLabels].some((field) => field !== undefined))
      await store.ledger.edit(id, { ...changed, addLabels, removeLabels }, caller.actor);
    return { bead: requireBead(store.view, id) };
  });
}
