import { setTimeout } from 'node:timers/promises';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export function iso(time = Date.now()): string {
  return new Date(time).toISOString();
}

/** Ends early, without an error, when the signal aborts. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  await setTimeout(ms, undefined, { signal }).catch(() => undefined);
}

/** A length of time in its largest unit, such as `3m`. */
export function span(ms: number): string {
  const [size, unit] =
    ms >= DAY ? [DAY, 'd'] : ms >= HOUR ? [HOUR, 'h'] : ms >= MINUTE ? [MINUTE, 'm'] : [SECOND, 's'];
  return `${Math.max(0, Math.floor(ms / size))}${unit}`;
}
