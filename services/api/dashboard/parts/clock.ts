import { useForceUpdate, useInterval } from '@mantine/hooks';

/** Draws the component again now and then, for what changes with time alone. */
export function useClock(everyMs: number): void {
  useInterval(useForceUpdate(), everyMs, { autoInvoke: true });
}
