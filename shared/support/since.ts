import { RouseError } from './errors.ts';
import { oneLine } from './text.ts';
import { DAY, HOUR, MINUTE } from './time.ts';

const UNITS: Record<string, number> = { m: MINUTE, h: HOUR, d: DAY, w: 7 * DAY };
const LENGTH = /^(\d+(?:\.\d+)?) ?([mhdw])$/i;
const DATE = /^(\d{4}-\d\d-(\d\d))(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?))?$/i;

function timeOf(text: string, now: number): number {
  const [, amount, unit = ''] = LENGTH.exec(text) ?? [];
  if (amount) return now - Number(amount) * (UNITS[unit.toLowerCase()] ?? NaN);
  const [, date, day, time = '00:00'] = DATE.exec(text) ?? [];
  // Date.parse would take 31 February for a day in March.
  return new Date(date ?? NaN).getUTCDate() === Number(day) ? Date.parse(`${date}T${time}`) : NaN;
}

/** The moment that `12h`, `2027-01-05` or `2027-01-05T18:00` names, in epoch ms. Without a zone, it is in this host's. */
export function parseSince(text: string, now = Date.now()): number {
  const time = timeOf(text.trim(), now);
  if (Number.isNaN(time))
    throw new RouseError(
      'invalid',
      `'${oneLine(text, 60)}' is no time. Write one such as 90m, 12h, 7d, 2027-01-05 or 2027-01-05T18:00.`,
    );
  if (time > now) throw new RouseError('invalid', `${text.trim()} is in the future.`);
  return Math.max(0, time);
}
