import type { Store } from './store.ts';
import { StoredValue } from './stored-value.ts';

/** What is remembered of an entry of `$schedules`. */
export interface ScheduleState {
  title: string;
  /** The times from which `dueAt` was worked out. Left out while the schedule is not in the map. */
  timing?: string;
  /** Its next firing, in epoch milliseconds. It stays in the past until that firing is complete. */
  dueAt?: number;
  /** The bead that it made last. */
  beadId?: string;
}

export function scheduleStates({ db, source }: Store): StoredValue<ScheduleState[]> {
  return new StoredValue(db, `schedules of ${source.file}`);
}

/** The schedule's last bead, if that is not closed, as far as the view shows. */
export function openBeadOf({ view }: Store, state: ScheduleState | undefined): string | undefined {
  const bead = state?.beadId === undefined ? undefined : view.bead(state.beadId);
  return bead?.status === 'closed' ? undefined : bead?.id;
}
