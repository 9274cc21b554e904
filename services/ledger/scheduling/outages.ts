// Knows an outage by its shape, whatever the program's words: on several beads in a row, a model's
// runs fail in the same way before they have called any tool.
import { FLEET_ACTOR } from '../../../shared/domain/claim.ts';
import type { Failure } from '../../../shared/domain/failure.ts';
import type { BeadRun } from '../../../shared/domain/run.ts';
import { isModel } from '../../../shared/domain/runner-kinds.ts';
import type { Store } from '../../../shared/store/store.ts';
import { StoredValue } from '../../../shared/store/stored-value.ts';
import { unique } from '../../../shared/support/lists.ts';
import { oneLine } from '../../../shared/support/text.ts';
import { ViewEditor } from '../backends/view-editor.ts';
import { commentOnce } from '../request-log.ts';
import type { WritableStore } from '../writable-store.ts';

const BEADS_IN_A_ROW = 3;

interface Charge {
  runId: string;
  beadId: string;
}

/** A role's latest failures, if they were alike. */
interface Streak {
  shape: string;
  beads: string[];
  /** The runs that have spent an attempt. */
  charges: Charge[];
}

const streakOf = ({ db }: Store, role: string): StoredValue<Streak | null> =>
  new StoredValue(db, `failures in a row of ${role}`);
const refundsOf = ({ db }: Store): StoredValue<Charge[]> => new StoredValue(db, 'attempts to give back');

/** A message without the ids, paths and numbers that differ from run to run. */
function shapeOf({ beadId }: BeadRun, { message }: Failure): string {
  return oneLine(message.replaceAll(beadId, '#').replace(/\S*[\d/]\S*/g, '#'), 300);
}

/**
 * Takes each run as it ends, with the outcome that it would have by itself. If the run shows an outage,
 * this returns the failure that pauses the role instead, and notes the attempts to be given back.
 */
export function outageShownBy(
  store: Store,
  run: BeadRun,
  { outcome, failure }: Pick<BeadRun, 'outcome' | 'failure'>,
): Failure | undefined {
  if (!isModel(run) || run.toolCalls === undefined) return undefined;
  const stored = streakOf(store, run.role);
  const streak = stored.get();
  if (run.toolCalls > 0 && streak) stored.set(null);
  if (run.toolCalls > 0 || outcome !== 'failed' || !failure || run.capped) return undefined;

  const shape = shapeOf(run, failure);
  const earlier = streak?.shape === shape ? streak : { beads: [], charges: [] };
  const beads = unique([...earlier.beads, run.beadId]).slice(-BEADS_IN_A_ROW);
  if (beads.length < BEADS_IN_A_ROW) {
    stored.set({ shape, beads, charges: [...earlier.charges, { runId: run.id, beadId: run.beadId }] });
    return undefined;
  }
  stored.set({ shape, beads, charges: [] });
  refundsOf(store).update((owed = []) => [...owed, ...earlier.charges]);
  const message = `Runs on ${BEADS_IN_A_ROW} beads in a row failed alike before any tool call: ${failure.message}`;
  return { class: 'environment_blocker', message, pause: {} };
}

/** Reopens a bead that the run's failure had parked, unless someone has dealt with it since. */
async function unpark(store: WritableStore, { runId, beadId }: Charge): Promise<boolean> {
  const { runs, progress, view, ledger } = store;
  const [last] = runs.list({ beadId, limit: 1 });
  if (last?.id !== runId || last.step?.action !== 'park' || progress.get(beadId).hold !== 'parked')
    return false;
  await ledger.refresh([beadId]);
  if (view.bead(beadId)?.status !== 'blocked') return false;
  const text = 'No longer parked: other beads failed in the same way, so the fault was not its own.';
  await commentOnce(store, `unpark ${runId}`, { id: beadId, text, actor: FLEET_ACTOR });
  await ledger.update([beadId], { status: 'open' }, FLEET_ACTOR);
  return true;
}

/** The caller holds the lock, and has carried the runs' outcomes to the ledger. */
export async function giveAttemptsBack(store: WritableStore): Promise<void> {
  const { progress, runs, view } = store;
  const refunds = refundsOf(store);
  for (const charge of refunds.get() ?? []) {
    const { runId, beadId } = charge;
    const unparked = await unpark(store, charge);
    ViewEditor.edit(view, (editor) => {
      refunds.update((owed = []) => owed.filter((other) => other.runId !== runId));
      const past = progress.get(beadId);
      // A person's retry has given the attempt back already.
      if (past.attempts === 0 || (past.retriedAt ?? '') > (runs.get(runId)?.createdAt ?? '')) return;
      const released = (unparked || past.hold === 'backoff') && {
        hold: undefined,
        reason: undefined,
        dueAt: undefined,
      };
      progress.set({ ...past, ...released, attempts: past.attempts - 1, lastFailure: undefined });
      editor.touch([beadId]);
    });
  }
}
