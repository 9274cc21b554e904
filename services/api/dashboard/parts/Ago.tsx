import type { ReactNode } from 'react';
import { useClock } from './clock.ts';
import { duration } from './format.ts';

export function Ago({ time }: { time: string | number }): ReactNode {
  useClock(5000);
  const date = new Date(time);
  const ms = Date.now() - date.getTime();
  const text = Math.abs(ms) < 5000 ? 'just now' : ms > 0 ? `${duration(ms)} ago` : `in ${duration(-ms)}`;
  return (
    <time dateTime={date.toJSON()} title={date.toLocaleString()} style={{ whiteSpace: 'nowrap' }}>
      {text}
    </time>
  );
}
