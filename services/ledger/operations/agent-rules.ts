// What an agent may do beyond its own bead, whichever command it comes by.
import { STAMP, type Bead } from '../../../shared/domain/bead.ts';
import type { BeadRun } from '../../../shared/domain/run.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { creationLimit } from '../scheduling/creation-limit.ts';
import type { WritableStore } from '../writable-store.ts';
import type { WriteContext } from './locked-write.ts';

export function requireOwnBead(run: BeadRun, id: string, verb: string): void {
  if (id !== run.beadId)
    throw new RouseError('refused', `An agent may not ${verb} another bead. Yours is ${run.beadId}.`);
}

/** The fleet holds the bead's claim for the agent, and decides its status when the run ends. */
export function refuseReassigning(
  run: BeadRun,
  id: string,
  { status, assignee }: { status?: string; assignee?: string },
): void {
  if (status === undefined && assignee === undefined) return;
  requireOwnBead(run, id, 'claim, close or reassign');
  if ((status ?? 'in_progress') === 'in_progress' && (assignee ?? run.claim.actor) === run.claim.actor)
    return;
  throw new RouseError(
    'refused',
    `${id} stays yours until this run ends. Close it, relabel it for another role, add a blocker, or ask a question.`,
  );
}

/** What an attempt at the same bead that did not finish has made under this title. */
function madeBefore({ runs, view }: WritableStore, run: BeadRun, title: string): Bead | undefined {
  const twin = runs.madeOn(run.beadId).find((made) => made.cutShort && made.title === title.trim());
  return twin && view.bead(twin.id);
}

export interface Admission {
  /** The bead, if an earlier try or attempt has made it. */
  earlier?: Bead;
  /** The metadata for a new one. */
  stamps: Record<string, string>;
}

/** Applies the limits on new beads. A refusal is noted on the run, so that a person is told. */
export async function admitBead(
  store: WritableStore,
  { request }: Caller,
  { run, repeat }: WriteContext,
  title: string,
): Promise<Admission> {
  if (repeat) await store.ledger.refreshMadeBy(request);
  const earlier = store.view.madeByRequest(request) ?? (run && madeBefore(store, run, title));
  const capped = run && !earlier && creationLimit(store, run.claim);
  if (capped) {
    store.runs.amend(run.id, { capped });
    throw new RouseError('refused', capped);
  }
  return { earlier, stamps: { [STAMP.request]: request, ...(run && { [STAMP.origin]: run.id }) } };
}
