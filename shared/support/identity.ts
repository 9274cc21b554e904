import { hostname } from 'node:os';

/** Names one service in one process. The start time tells apart containers that reuse a name and a pid. */
export function serviceId(name: string): string {
  return `${name}@${hostname()}:${process.pid}.${Math.floor(performance.timeOrigin).toString(36).slice(-5)}`;
}
