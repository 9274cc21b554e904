// bd's everyday changes, on the embedded ledger.
import type { Bead } from '../../../shared/domain/bead.ts';
import { requireBead } from '../../../shared/store/view/view.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import type { OwnLedger, Patch } from '../backends/ledger.ts';
import { add } from '../operations/beads.ts';
import type { Call, Printed } from './call.ts';
import { printUpdated } from './claims.ts';
import { link, remember, unlink, update } from './edits.ts';
import type { Change } from './grammar.ts';

const STATUSES = ['open', 'in_progress', 'blocked', 'deferred'];

export function printCreated(call: Call, bead: Bead): Printed {
  const { id, title, priority, status } = bead;
  const lines = [`✓ Created issue: ${id} — ${title}`, `  Priority: P${priority}`, `  Status: ${status}`];
  return call.print(bead, call.flags.has('silent') ? id : lines);
}

/** The texts that a bead has beside its description. */
function passages(call: Call): Patch {
  return {
    notes: call.flag('notes'),
    design: call.flag('design'),
    acceptance_criteria: call.flag('acceptance'),
  };
}

async function create(call: Call, ledger: OwnLedger): Promise<Printed> {
  const { store } = call;
  const [parent, given, deps, patch] = [
    call.flag('parent'),
    call.list('labels', 'label'),
    call.deps(),
    passages(call),
  ];
  const inherits = parent && given.length === 0 && !call.flag('no-inherit-labels');
  const draft = {
    title: call.flag('title') ?? call.requireWords(1, '"title"').join(' '),
    description: call.flag('description'),
    priority: call.priority(),
    type: call.flag('type'),
    assignee: call.flag('assignee'),
    labels: inherits ? requireBead(call.store.view, parent).labels : given,
    links: deps.filter(({ reverse }) => !reverse),
    parent,
  };
  call.refuseUnread('silent', 'no-inherit-labels');
  const blocked = deps
    .filter(({ reverse }) => reverse)
    .map(({ target }) => requireBead(call.store.view, target));
  let bead = await add(store, draft, call.step());
  for (const { id } of blocked) await link(call, ledger, id, { target: bead.id, type: 'blocks' });
  if (Object.values(patch).some(Boolean)) bead = await update(call, ledger, bead.id, patch);
  return printCreated(call, bead);
}

async function change(call: Call, ledger: OwnLedger): Promise<Printed> {
  const patch: Patch = {
    ...passages(call),
    status: call.flag('status'),
    assignee: call.flag('assignee'),
    title: call.flag('title'),
    description: call.flag('description'),
    priority: call.priority(),
    removeLabels: call.list('remove-label'),
    addLabels: call.list('add-label', 'set-labels'),
  };
  const appended = call.flag('append-notes');
  call.refuseUnread('allow-empty-description');
  if (patch.status !== undefined && !STATUSES.includes(patch.status))
    throw new RouseError('invalid', `The status must be one of ${STATUSES.join(', ')} and closed.`);
  const changed: Bead[] = [];
  for (const { id, labels = [], notes } of call.words.map((word) => requireBead(call.store.view, word))) {
    const own = { ...patch };
    if (call.flags.has('set-labels'))
      own.removeLabels = labels.filter((label) => !patch.addLabels?.includes(label));
    if (appended) own.notes = [notes, appended].filter(Boolean).join('\n');
    changed.push(await update(call, ledger, id, own));
  }
  return printUpdated(call, changed);
}

function relabel(field: 'addLabels' | 'removeLabels', status: string, said: string) {
  return async (call: Call, ledger: OwnLedger): Promise<Printed> => {
    const ids = call.requireWords(2, 'ID LABEL').slice(0, -1);
    const labels = call.words.slice(-1);
    for (const id of ids) await update(call, ledger, id, { [field]: labels });
    return call.print(
      ids.map((id) => ({ issue_id: id, label: labels[0], status })),
      ids.map((id) => `✓ ${said.replace('%', () => labels.join())} ${id}`),
    );
  };
}

export const EMBEDDED_WRITES: Record<Change, (call: Call, ledger: OwnLedger) => Promise<Printed>> = {
  create,
  update: change,
  'label add': relabel('addLabels', 'added', `Added label '%' to`),
  'label remove': relabel('removeLabels', 'removed', `Removed label '%' from`),

  async 'dep add'(call, ledger) {
    const { id, target, type } = call.edge();
    await link(call, ledger, id, { target, type });
    const edge = { issue_id: id, depends_on_id: target, type, status: 'added' };
    return call.print(edge, `✓ Added dependency: ${id} depends on ${target} (${type})`);
  },

  async 'dep remove'(call, ledger) {
    const [id, target = ''] = call.requireWords(2, 'ID BLOCKER');
    await unlink(call, ledger, id, target);
    const edge = { issue_id: id, depends_on_id: target, status: 'removed' };
    return call.print(edge, `✓ Removed dependency: ${id} no longer depends on ${target}`);
  },

  async remember(call, ledger) {
    const value = call.requireWords(1, '"text"').join(' ');
    const memory = { key: call.flag('key') ?? '', value };
    await remember(call, ledger, memory);
    return call.print({ ...memory, action: 'remembered' }, `Remembered [${memory.key}]: ${value}`);
  },
};
