import type { Run } from '../../schemas/runs.ts';
import { cost, duration, short } from '../parts/format.ts';

export function lengthOf({ createdAt, startedAt = createdAt, finishedAt }: Run): string {
  return duration((finishedAt ? Date.parse(finishedAt) : Date.now()) - Date.parse(startedAt));
}

export function usageOf({ usage }: Run): string | undefined {
  if (!usage?.tokens) return undefined;
  const price = cost({ dollars: usage.dollars ?? 0, unpriced: Number(usage.dollars === undefined) });
  return `${short(usage.tokens)} tokens · ${price}`;
}
