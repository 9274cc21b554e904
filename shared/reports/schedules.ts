// What `status` says of `$schedules`.
import type { AgentMap } from '../config/agent-map.ts';
import { openBeadOf, scheduleStates } from '../store/schedules.ts';
import type { Store } from '../store/store.ts';
import { iso } from '../support/time.ts';
import type { Status } from './schemas.ts';

export function scheduleStatuses(store: Store, { schedules }: AgentMap): Status['schedules'] {
  if (schedules.length === 0) return [];
  const states = scheduleStates(store).get();
  return schedules.map((schedule) => {
    const { title, cron, timeZone, timing } = schedule;
    const state = states?.find((each) => each.title === title);
    const dueAt = state?.timing === timing ? state.dueAt : schedule.nextAfter(Date.now());
    const nextAt = dueAt === undefined ? undefined : iso(dueAt);
    return { title, cron, timeZone, nextAt, openBead: openBeadOf(store, state) };
  });
}
