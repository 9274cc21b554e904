// Adds a bead for each entry of `$schedules` whose time has come.
import type { Schedule } from '../../shared/config/schedule-fields.ts';
import { STAMP } from '../../shared/domain/bead.ts';
import { FLEET_ACTOR } from '../../shared/domain/claim.ts';
import { openBeadOf, scheduleStates, type ScheduleState } from '../../shared/store/schedules.ts';
import { sha256 } from '../../shared/support/ids.ts';
import type { Log } from '../../shared/support/log.ts';
import { draftOf } from './operations/draft.ts';
import type { WritableStore } from './writable-store.ts';

const isDue = ({ dueAt = Infinity }: ScheduleState, now: number): boolean => dueAt <= now;

/** The titles of the schedules that are due, new, changed or gone. */
function titlesToAdvance(store: WritableStore, schedules: readonly Schedule[], now: number): string[] {
  const states = new Map(
    scheduleStates(store)
      .get()
      ?.map((state) => [state.title, state]),
  );
  const timings = new Map(schedules.map(({ title, timing }) => [title, timing]));
  return [...new Set([...timings.keys(), ...states.keys()])].filter((title) => {
    const state = states.get(title);
    return !state || state.timing !== timings.get(title) || isDue(state, now);
  });
}

/**
 * Completes the firing that is due, and returns the schedule's last bead. The bead is stamped with the time that
 * was due, so after a crash between making it and storing the next time it is found, and not made again.
 */
async function fire(
  store: WritableStore,
  state: ScheduleState,
  schedule: Schedule | undefined,
  log: Log,
): Promise<string | undefined> {
  const { ledger, view } = store;
  const request = `schedule_${sha256(state.title).slice(0, 16)}_${state.dueAt}`;
  await ledger.refreshMadeBy(request);
  const made = view.madeByRequest(request);
  if (made || !schedule || schedule.timing !== state.timing) return made?.id ?? state.beadId;

  if (state.beadId) await ledger.refresh([state.beadId]);
  const open = openBeadOf(store, state);
  if (open) {
    log.info({ beadId: open }, `Skipped the schedule '${state.title}', since ${open} is still open`);
    return open;
  }
  const { title, description, labels, priority } = schedule;
  const draft = draftOf({ title, description, labels, priority });
  const { id } = await ledger.create({ ...draft, metadata: { [STAMP.request]: request } }, FLEET_ACTOR);
  log.info({ beadId: id }, `Added ${id} for the schedule '${title}'`);
  return id;
}

/** The caller holds the lock, so what is read here shows all that another replica has done. */
async function advance(
  store: WritableStore,
  title: string,
  schedule: Schedule | undefined,
  now: number,
  log: Log,
): Promise<void> {
  const stored = scheduleStates(store);
  const others = stored.get()?.filter((each) => each.title !== title) ?? [];
  const state = stored.get()?.find((each) => each.title === title) ?? { title };
  if (!isDue(state, now) && state.timing === schedule?.timing) return;
  const beadId = isDue(state, now) ? await fire(store, state, schedule, log) : state.beadId;
  // Counted from now, so that any number of missed firings make one.
  const next = { title, timing: schedule?.timing, dueAt: schedule?.nextAfter(now), beadId };
  store.db.durably(() => stored.set(schedule || beadId ? [...others, next] : others));
}

/** Takes the lock only if there is something to write. A schedule that fails stays due, and holds up no other. */
export async function fireSchedules(
  store: WritableStore,
  schedules: readonly Schedule[],
  log: Log,
  now = Date.now(),
): Promise<void> {
  await Promise.all(
    titlesToAdvance(store, schedules, now).map((title) => {
      const schedule = schedules.find((each) => each.title === title);
      return store.writer.exclusive(() => advance(store, title, schedule, now, log));
    }),
  );
}
