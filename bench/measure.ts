import { readFileSync } from 'node:fs';

/** One line of the report. */
export interface Row {
  work: string;
  result: string;
  target?: string;
  met?: boolean;
}

/** In milliseconds. */
export async function timed(work: () => unknown): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export async function sample(count: number, measure: (index: number) => Promise<number>): Promise<number[]> {
  const values: number[] = [];
  for (let index = 0; index < count; index++) values.push(await measure(index));
  return values;
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? NaN;
}

export const rate = (count: number, ms: number): string => `${figure(count / (ms / 1000))} beads/s`;

export const median = (values: number[]): number => percentile(values, 0.5);

/** To three figures. */
export function figure(value: number): string {
  return value.toLocaleString('en', { maximumSignificantDigits: 3 });
}

/** The processor time of a process or of its children that have ended. Linux counts it in hundredths of a second. */
export function cpuMs(pid: number, whose: 'own' | 'children'): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]?.split(' ') ?? [];
  return (whose === 'own' ? fields.slice(11, 13) : fields.slice(13, 15)).reduce(
    (sum, ticks) => sum + Number(ticks) * 10,
    0,
  );
}

export function memoryMb(pid: number, field: 'VmRSS' | 'VmHWM'): number {
  return (
    Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024
  );
}
