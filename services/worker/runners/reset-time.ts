const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000 };

/** `Retry-After: 7200 seconds`, `Retry after about 1 minute`, `try again in 1.5s` */
const DELAY = /(?:retry.after:?|try again in) (?:about |~)?(\d+(?:\.\d+)?) ?(s|m(?!s)|h)/i;
/** `try again at 3:58 AM`, `try again at Jan 5th, 2027 9:36 AM` */
const CLOCK = /try again at (?:(\w{3} \d\d?)\w\w(, \d{4}) )?(\d\d?:\d\d [AP]M)/;

/** When a limit lifts, in epoch ms, if the message says. A clock time is read in this process's time zone. */
export function resetTime(message: string, now = Date.now()): number | undefined {
  const [, amount, unit] = DELAY.exec(message) ?? [];
  if (unit) return now + Math.ceil(Number(amount) * UNIT_MS[unit.toLowerCase() as keyof typeof UNIT_MS]);

  const [, day, year, time] = CLOCK.exec(message) ?? [];
  if (!time) return undefined;
  // The seconds are cut off, so the limit may hold until that minute is over.
  const until = Date.parse(`${day ? `${day}${year}` : new Date(now).toDateString()} ${time}`) + UNIT_MS.m;
  return until > now ? until : undefined;
}
