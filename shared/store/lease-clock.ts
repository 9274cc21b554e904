// The clock of stored leases. The time of day can jump, as when it is corrected or the machine wakes from sleep.

/**
 * Milliseconds on the machine's monotonic clock, which starts again at each boot. Unlike `performance.now()`, it is
 * the same in every process, and all that use one state directory are on one machine.
 */
export function leaseClock(): number {
  return Number(process.hrtime.bigint() / 1_000_000n);
}

/**
 * The latest time at which a stored stamp can have been made. One that lies ahead is from before this boot, so it
 * counts as made at the boot. Call this after reading the stamp, or another process's renewal may lie ahead too.
 */
export function stampedAt(stamp: number): number {
  return stamp > leaseClock() ? 0 : stamp;
}

/** At least this many milliseconds have passed since a stored stamp was made. */
export function ageOf(stamp: number): number {
  const at = stampedAt(stamp);
  return leaseClock() - at;
}

/** The ids of the leases that were last renewed before `time`. */
export function renewedBefore(leases: [id: string, stamp: number][], time: number): string[] {
  return leases.filter(([, stamp]) => stampedAt(stamp) < time).map(([id]) => id);
}
