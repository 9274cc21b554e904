// What an agent may do beyond its own bead, whichever command it comes by.
import type { Books } from '../books/books.ts';
import { creationLimit } from '../fleet/lineage.ts';
import type { Bead } from '../ledger/bead.ts';
import type { BeadRun } from '../runs/run.ts';
import { RouseError } from '../support/errors.ts';

export function demandOwnBead(run: BeadRun, id: string, verb: string): void {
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
  demandOwnBead(run, id, 'claim, close or reassign');
  if ((status ?? 'in_progress') === 'in_progress' && (assignee ?? run.claim.actor) === run.claim.actor)
    return;
  throw new RouseError(
    'refused',
    `${id} stays yours until this run ends. Close it, relabel it for another role, add a blocker, or ask a question.`,
  );
}

/** A refusal is noted on the run, so that a person is told. */
export function demandRoomToCreate(books: Books, run: BeadRun): void {
  const capped = creationLimit(books, run.claim);
  if (!capped) return;
  books.runs.amend(run.id, { capped });
  throw new RouseError('refused', capped);
}

/** What a failed attempt at the same bead has made under this title, so that a retry does not make it again. */
export function madeBefore({ runs, view }: Books, run: BeadRun | undefined, title: string): Bead | undefined {
  const twin =
    run && runs.madeOn(run.beadId).find((made) => made.outcome === 'failed' && made.title === title.trim());
  return twin && view.bead(twin.id);
}
