// The `$schedules` key of the agent map. docs/unattended.md explains it.
import { Cron } from 'croner';
import { z } from 'zod';
import { label, priority, title } from '../domain/schemas/beads.ts';
import { upTo } from '../domain/schemas/common.ts';
import { messageOf } from '../support/errors.ts';

const MAX_SCHEDULES = 100;
/** Every supported bd takes this much in one field. */
const MAX_DESCRIPTION_BYTES = 60_000;
const CRON_FORM = 'expected five fields (minute, hour, day, month, weekday), such as "0 3 * * 1"';

function nextTime(cron: string, timezone: string | undefined, after: number): number | undefined {
  return new Cron(cron, { mode: '5-part', timezone }).nextRun(new Date(after))?.getTime();
}

function cronFault(cron: string): string | undefined {
  if (!/^(?:@\w+|[^\s:]+(?:\s+[^\s:]+){4})$/.test(cron)) return CRON_FORM;
  try {
    return nextTime(cron, undefined, Date.now()) === undefined ? 'that day never comes' : undefined;
  } catch (error) {
    return messageOf(error).replace(/^CronPattern: |\.$/g, '');
  }
}

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

const plain = z
  .string()
  .trim()
  .refine((text) => !text.includes('\0'), 'it holds a NUL character');

const scheduleFields = z.strictObject({
  cron: z
    .string()
    .trim()
    .check(({ value, issues }) => {
      const message = cronFault(value);
      if (message) issues.push({ code: 'custom', input: value, message });
    })
    .describe('Minute, hour, day, month and weekday, as in a crontab'),
  timeZone: z
    .string()
    .trim()
    .refine(isTimeZone, 'expected the name of a time zone, such as "Europe/Berlin"')
    .optional()
    .describe("Such as Europe/Berlin; the ledger service's unless given"),
  title: plain.pipe(title).describe('The title of each bead. It also names the schedule'),
  description: plain.pipe(upTo(MAX_DESCRIPTION_BYTES)).optional().describe('The description of each bead'),
  labels: z.array(plain.pipe(label)).max(100).default([]).describe('The labels that choose its agent'),
  priority: priority.optional().describe('0 is the highest; 2 unless given'),
});

export const schedulesField = z
  .array(scheduleFields, {
    error: 'expected an array of schedules, such as [{ "cron": "0 3 * * 1", "title": "Update" }]',
  })
  .max(MAX_SCHEDULES, `expected at most ${MAX_SCHEDULES} schedules`)
  .check(({ value, issues }) => {
    value.forEach((schedule, index) => {
      if (value.findIndex((other) => other.title === schedule.title) === index) return;
      const message = 'another schedule has the same title';
      issues.push({ code: 'custom', input: value, path: [index, 'title'], message });
    });
  })
  .describe('Beads that are added at set times');

type ScheduleFields = z.infer<typeof scheduleFields>;

/** An entry of `$schedules`. */
export interface Schedule extends ScheduleFields {
  /** Changes whenever the schedule's times do. */
  timing: string;
  /** Its first firing after that time, in epoch milliseconds. */
  nextAfter(time: number): number | undefined;
}

export function scheduleOf(fields: ScheduleFields): Schedule {
  const { cron, timeZone } = fields;
  return {
    ...fields,
    timing: timeZone ? `${cron} in ${timeZone}` : cron,
    nextAfter: (time) => nextTime(cron, timeZone, time),
  };
}
