// The changes that only a `bd` command makes, for a ledger that has no bd of its own to check them.
import type { Bead, Memory } from '../../../shared/domain/bead.ts';
import { MAX_REASON_BYTES } from '../../../shared/domain/limits.ts';
import { requireBead } from '../../../shared/store/view/view.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import type { Link, OwnLedger, Patch } from '../backends/ledger.ts';
import { refuseReassigning } from '../operations/agent-rules.ts';
import { lockedWrite } from '../operations/locked-write.ts';
import { checkFields, checkLink, checkText } from '../operations/rules.ts';
import type { Call } from './call.ts';

export function update(call: Call, ledger: OwnLedger, id: string, patch: Patch): Promise<Bead> {
  checkFields({ ...patch, labels: patch.addLabels });
  return lockedWrite(call.store, call.step(), [id], async ({ run }) => {
    requireBead(ledger.view, id);
    if (run) refuseReassigning(run, id, patch);
    await ledger.update([id], patch, call.caller.actor);
    return requireBead(ledger.view, id);
  });
}

export function link(call: Call, ledger: OwnLedger, id: string, edge: Link): Promise<void> {
  return lockedWrite(call.store, call.step(), [id, edge.target], async () => {
    checkLink(ledger.view, requireBead(ledger.view, id), edge);
    await ledger.link(id, edge, call.caller.actor);
  });
}

export function unlink(call: Call, ledger: OwnLedger, id: string, target: string): Promise<void> {
  return lockedWrite(call.store, call.step(), [id], async ({ repeat }) => {
    const linked = requireBead(ledger.view, id).dependencies?.some((edge) => edge.depends_on_id === target);
    if (linked) await ledger.unlink(id, target);
    else if (!repeat) throw new RouseError('not_found', `${id} does not depend on ${target}.`);
  });
}

/** A memory belongs to the ledger, not to a bead. */
export function remember(call: Call, ledger: OwnLedger, memory: Memory): Promise<void> {
  checkText('memory', memory.value, MAX_REASON_BYTES);
  return lockedWrite(call.store, call.step(), [], () => ledger.remember(memory));
}
