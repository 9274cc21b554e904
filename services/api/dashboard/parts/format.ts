import type { Spend } from '../../../../shared/domain/schemas/fleet.ts';
import { dollarsText } from '../../../../shared/domain/spend.ts';

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

export const count = (value: number): string => value.toLocaleString('en');
export const short = (value: number): string => compact.format(value);
export const counted = (value: number, noun: string): string =>
  `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

/** An unknown cost is never shown as zero, and `~` marks an estimate. */
export function cost({
  dollars: known,
  unpriced,
  estimated,
}: Pick<Spend, 'dollars' | 'unpriced'> & Partial<Spend>): string {
  const amount = `${estimated ? '~' : ''}${dollarsText(known)}`;
  if (unpriced === 0) return amount;
  return known > 0 ? `≥ ${amount}` : 'unknown';
}

export function duration(ms: number): string {
  const seconds = Math.max(0, ms) / 1000;
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${Math.floor(seconds)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86_400)} d`;
}

export function size(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export function sum<T>(items: readonly T[], valueOf: (item: T) => number): number {
  return items.reduce((total, item) => total + valueOf(item), 0);
}
