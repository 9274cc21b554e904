import { setTimeout as sleep } from 'node:timers/promises';

type Truthy<T> = Exclude<T, false | 0 | '' | null | undefined>;

/**
 * Polls until `condition` gives something truthy, and returns that. A throw counts as "not yet",
 * and the last one becomes the cause of the timeout.
 */
export async function until<T>(
  condition: () => T | Promise<T>,
  what = 'a condition',
  timeoutMs = 30_000,
): Promise<Truthy<T>> {
  const deadline = performance.now() + timeoutMs;
  for (let pauseMs = 5; ; pauseMs = Math.min(pauseMs * 2, 100)) {
    let cause: unknown;
    try {
      const value = await condition();
      if (value) return value as Truthy<T>;
    } catch (error) {
      cause = error;
    }
    if (performance.now() >= deadline) throw new Error(`Waited ${timeoutMs} ms for ${what}`, { cause });
    await sleep(pauseMs);
  }
}
