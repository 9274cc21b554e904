import { pino, type Logger } from 'pino';
import pretty from 'pino-pretty';
import { MINUTE } from './time.ts';

export type Log = Logger;

/** Logs go to stderr: readable on a terminal, JSON otherwise. */
export function createLog(level: string): Log {
  const stream = process.stderr.isTTY
    ? pretty({
        destination: 2,
        sync: true,
        ignore: 'pid,hostname,service',
        translateTime: 'SYS:HH:MM:ss',
        hideObject: true,
      })
    : pino.destination({ dest: 2, sync: true });
  return pino({ level }, stream);
}

/** Warns of a lasting fault once a minute, however often it is met. */
export function throttledWarning(log: Log): (message: string) => void {
  let last = { message: '', at: -Infinity };
  return (message) => {
    if (message === last.message && performance.now() - last.at < MINUTE) return;
    last = { message, at: performance.now() };
    log.warn(message);
  };
}
