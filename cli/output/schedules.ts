import type { Status } from '../../shared/reports/schemas.ts';
import { inline, printLines } from './print.ts';
import { printTable } from './table.ts';

/** Such as `Mon, 11 Jan 2027, 03:00 CET`. */
export function firingTime(time: number | undefined, timeZone?: string): string {
  if (time === undefined) return 'never';
  const day = { weekday: 'short', day: 'numeric', month: 'short', year: 'numeric' } as const;
  const clock = { hour: '2-digit', minute: '2-digit', timeZoneName: 'short' } as const;
  return new Date(time).toLocaleString('en-GB', { ...day, ...clock, timeZone });
}

export async function printSchedules(schedules: Status['schedules']): Promise<void> {
  if (schedules.length === 0) return;
  await printLines(['', inline('Schedules', 'bold')]);
  await printTable(
    [],
    schedules.map(({ title, nextAt, timeZone, openBead }) => {
      const time = nextAt === undefined ? undefined : Date.parse(nextAt);
      const isOverdue = time !== undefined && time < Date.now();
      return [
        title,
        `${isOverdue ? 'due since' : 'next'} ${firingTime(time, timeZone)}`,
        openBead && `skipped while ${openBead} is open`,
      ];
    }),
  );
}
