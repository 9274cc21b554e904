// The rules for a `bd` write, applied once under the lock. Only carrying it out differs by ledger.
import { requireBead, type View } from '../../../shared/store/view/view.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { admitBead, refuseReassigning, type Admission } from '../operations/agent-rules.ts';
import { protectQuestionBeads } from '../operations/answer-rules.ts';
import { lockedWrite, type WriteContext } from '../operations/locked-write.ts';
import { checkLink, isOrdering, reaches } from '../operations/rules.ts';
import type { Call, Printed } from './call.ts';
import { idsOf, readChange, type Change, type Create } from './change.ts';
import { refuseUnsupported, writeEmbedded } from './embedded-writes.ts';
import type { ChangeName } from './grammar.ts';
import { passWrite } from './passthrough.ts';

function checkNewLinks(view: View, { draft, blocks }: Create): void {
  const source = { issue_type: draft.type };
  for (const link of draft.links) checkLink(view, source, link);
  for (const target of blocks) {
    checkLink(view, source, { target, type: 'blocks' });
    if (draft.links.some((link) => isOrdering(link.type) && reaches(view, link.target, target)))
      throw new RouseError('invalid', `${target} cannot depend on the new bead: that would make a cycle.`);
  }
}

function check(view: View, change: Change, { run, repeat }: WriteContext): void {
  switch (change.name) {
    case 'create':
      return checkNewLinks(view, change);
    case 'update':
      for (const id of change.ids) {
        if (run) refuseReassigning(run, id, change.patch);
        if (change.parent)
          checkLink(view, requireBead(view, id), { target: change.parent, type: 'parent-child' });
      }
      return;
    case 'dep add':
      return checkLink(view, requireBead(view, change.id), change.link);
    case 'dep remove': {
      const { id, target } = change;
      const linked = requireBead(view, id).dependencies?.some((edge) => edge.depends_on_id === target);
      if (!linked && !repeat) throw new RouseError('not_found', `${id} does not depend on ${target}.`);
      return;
    }
    default:
  }
}

export function write(name: ChangeName, call: Call): Promise<Printed> {
  const { store } = call;
  const { ledger, view } = store;
  const change = readChange(name, call);
  if (!ledger.upstream) refuseUnsupported(call, change);
  const ids = idsOf(change);
  const caller = call.step();
  return lockedWrite(store, caller, ids, async (context) => {
    for (const id of ids) requireBead(view, id);
    if (context.run) await protectQuestionBeads(store, context.run, ids);
    check(view, change, context);
    const admission: Admission =
      change.name === 'create' ? await admitBead(store, caller, context, change.draft.title) : { stamps: {} };
    return ledger.upstream
      ? passWrite(ledger, call, change, admission, caller)
      : writeEmbedded(ledger, call, change, admission);
  });
}
