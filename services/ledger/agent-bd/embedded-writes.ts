// Carries out a checked `bd` write on the embedded ledger, and answers in bd's words.
import { parentOf, type Bead } from '../../../shared/domain/bead.ts';
import { requireBead } from '../../../shared/store/view/view.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import type { OwnLedger } from '../backends/ledger.ts';
import type { Admission } from '../operations/agent-rules.ts';
import type { Call, Printed } from './call.ts';
import type { Change, Create, Update } from './change.ts';
import { printCreated, printUpdated } from './print.ts';

const STATUSES = ['open', 'in_progress', 'blocked', 'deferred'];

/** Refuses the flags and statuses that only a real bd has. */
export function refuseUnsupported(call: Call, change: Change): void {
  call.refuseUnread('silent', 'allow-empty-description');
  const status = change.name === 'update' ? change.patch.status : undefined;
  if (status !== undefined && !STATUSES.includes(status))
    throw new RouseError('invalid', `The status must be one of ${STATUSES.join(', ')} and closed.`);
}

async function create(
  ledger: OwnLedger,
  change: Create,
  { earlier, stamps }: Admission,
  actor: string,
): Promise<Bead> {
  const { draft, blocks, labelsFrom, passages } = change;
  const labels = labelsFrom ? (requireBead(ledger.view, labelsFrom).labels ?? []) : draft.labels;
  const { id } = earlier ?? (await ledger.create({ ...draft, labels, metadata: stamps }, actor));
  for (const blocked of blocks) await ledger.link(blocked, { target: id, type: 'blocks' }, actor);
  if (Object.values(passages).some(Boolean)) await ledger.update([id], passages, actor);
  return requireBead(ledger.view, id);
}

async function update(ledger: OwnLedger, change: Update, id: string, actor: string): Promise<Bead> {
  const { setsLabels, appendNotes, parent } = change;
  const bead = requireBead(ledger.view, id);
  const patch = { ...change.patch };
  if (setsLabels) patch.removeLabels = bead.labels?.filter((label) => !patch.addLabels?.includes(label));
  if (appendNotes) patch.notes = [bead.notes, appendNotes].filter(Boolean).join('\n');
  await ledger.update([id], patch, actor);
  const oldParent = parentOf(bead);
  if (parent !== undefined && oldParent) await ledger.unlink(id, oldParent);
  if (parent) await ledger.link(id, { target: parent, type: 'parent-child' }, actor);
  return requireBead(ledger.view, id);
}

export async function writeEmbedded(
  ledger: OwnLedger,
  call: Call,
  change: Change,
  admission: Admission,
): Promise<Printed> {
  const { actor } = call.caller;
  switch (change.name) {
    case 'create':
      return printCreated(call, await create(ledger, change, admission, actor));
    case 'update': {
      const changed: Bead[] = [];
      for (const id of change.ids) changed.push(await update(ledger, change, id, actor));
      return printUpdated(call, changed);
    }
    case 'label add':
    case 'label remove': {
      const { ids, label } = change;
      const adding = change.name === 'label add';
      await ledger.update(ids, adding ? { addLabels: [label] } : { removeLabels: [label] }, actor);
      return call.print(
        ids.map((id) => ({ issue_id: id, label, status: adding ? 'added' : 'removed' })),
        ids.map((id) =>
          adding ? `✓ Added label '${label}' to ${id}` : `✓ Removed label '${label}' from ${id}`,
        ),
      );
    }
    case 'dep add': {
      const { id, link } = change;
      await ledger.link(id, link, actor);
      const edge = { issue_id: id, depends_on_id: link.target, type: link.type, status: 'added' };
      return call.print(edge, `✓ Added dependency: ${id} depends on ${link.target} (${link.type})`);
    }
    case 'dep remove': {
      const { id, target } = change;
      await ledger.unlink(id, target);
      const edge = { issue_id: id, depends_on_id: target, status: 'removed' };
      return call.print(edge, `✓ Removed dependency: ${id} no longer depends on ${target}`);
    }
    case 'remember': {
      const { memory } = change;
      await ledger.remember(memory);
      return call.print({ ...memory, action: 'remembered' }, `Remembered [${memory.key}]: ${memory.value}`);
    }
  }
}
