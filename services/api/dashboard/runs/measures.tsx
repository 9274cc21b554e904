import type { ReactNode } from 'react';
import type { Run } from '../../schemas/runs.ts';
import { useClock } from '../parts/clock.ts';
import { cost, duration, short } from '../parts/format.ts';

function Since({ time }: { time: number }): ReactNode {
  useClock(1000);
  return duration(Date.now() - time);
}

export function Length({ run: { createdAt, startedAt = createdAt, finishedAt } }: { run: Run }): ReactNode {
  const start = Date.parse(startedAt);
  return finishedAt ? duration(Date.parse(finishedAt) - start) : <Since time={start} />;
}

export function usageOf({ usage }: Run): string | undefined {
  if (!usage?.tokens) return undefined;
  const price = cost({ dollars: usage.dollars ?? 0, unpriced: Number(usage.dollars === undefined) });
  return `${short(usage.tokens)} tokens · ${price}`;
}
