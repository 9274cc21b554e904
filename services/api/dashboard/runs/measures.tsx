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
  if (!usage || !(usage.tokens || usage.dollars)) return undefined;
  const { tokens, dollars, estimated } = usage;
  const price = cost({
    dollars: dollars ?? 0,
    unpriced: Number(dollars === undefined),
    estimated: estimated ? 1 : 0,
  });
  return tokens > 0 ? `${short(tokens)} tokens · ${price}` : price;
}
