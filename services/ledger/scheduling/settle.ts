// Carries the outcomes of sealed runs to the ledger. Every part is safe to repeat after a crash.
import type { Bead } from '../../../shared/domain/bead.ts';
import { FLEET_ACTOR, isOurs } from '../../../shared/domain/claim.ts';
import { hasBead, type BeadRun, type Run } from '../../../shared/domain/run.ts';
import { ViewEditor } from '../backends/view-editor.ts';
import { commentOnce } from '../request-log.ts';
import type { WritableStore } from '../writable-store.ts';
import { forwardQuestion, logQuestions } from './questions.ts';

/** `runs` all take the same action, under one actor. */
async function apply(store: WritableStore, runs: BeadRun[]): Promise<void> {
  const [{ step, claim }] = runs as [BeadRun];
  for (const { id, beadId, step: own } of runs) {
    if (own?.comment) await commentOnce(store, id, { id: beadId, text: own.comment, actor: FLEET_ACTOR });
  }
  if (step?.action === 'close') {
    await store.ledger.close(
      runs.map(({ beadId, closeReason = 'Done' }) => ({ id: beadId, reason: closeReason })),
      claim.actor,
    );
  } else if (step?.action === 'keep') {
    for (const run of runs) if (run.outcome === 'waiting') await forwardQuestion(store, run);
  } else {
    const patch = {
      status: step?.action === 'park' ? 'blocked' : 'open',
      assignee: step?.assignee ?? '',
      unstamp: true,
    };
    await store.ledger.update(
      runs.map(({ beadId }) => beadId),
      patch,
      claim.actor,
    );
  }
}

/** A revert's bead is closed, and so under no claim. */
function isStillDue(bead: Bead | undefined, { reverts, claim }: BeadRun): boolean {
  return reverts ? bead?.status === 'closed' : isOurs(bead, claim);
}

/** The caller holds the lock and has refreshed the beads. Returns the ids of the runs that must be tried again. */
export async function settle(store: WritableStore, sealed: Run[]): Promise<Set<string>> {
  const { view, runs } = store;
  const unsettled = new Set<string>();
  const pending = sealed
    .filter(hasBead)
    .filter((run) => run.step?.action !== 'none' && isStillDue(view.bead(run.beadId), run));
  for (const some of Map.groupBy(
    pending,
    ({ step, claim }) => `${step?.action}\0${step?.assignee}\0${claim.actor}`,
  ).values()) {
    try {
      await apply(store, some);
    } catch (error) {
      store.events.emit('fault', error);
      for (const { id } of some) unsettled.add(id);
    }
  }

  const settled = sealed.filter(({ id }) => !unsettled.has(id));
  ViewEditor.edit(view, (editor) => {
    // The merge queue may have given a submitted run its final outcome meanwhile, and that has yet to be carried over.
    const isOutdated = ({ id, outcome }: Run): boolean =>
      outcome === 'submitted' && runs.get(id)?.outcome !== outcome;
    runs.settle(settled.filter((run) => !isOutdated(run)).map(({ id }) => id));
    for (const run of settled) if (hasBead(run) && run.outcome === 'waiting') logQuestions(store, run);
    // These could not start while the run was open.
    for (const { beadId, outcome, reports } of settled) {
      if (beadId && outcome !== 'done') editor.touch([beadId]);
      if (beadId && reports > 0) editor.touch(runs.madeOn(beadId).map((made) => made.id));
    }
  });
  return unsettled;
}
