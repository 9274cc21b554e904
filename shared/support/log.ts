import { pino, type Logger } from 'pino';
import pretty from 'pino-pretty';

export type Log = Logger;

/** Logs go to stderr: readable on a terminal, JSON otherwise. */
export function createLog(level: string): Log {
  const stream = process.stderr.isTTY
    ? pretty({ destination: 2, sync: true, ignore: 'pid,hostname,service', translateTime: 'SYS:HH:MM:ss', hideObject: true })
    : pino.destination({ dest: 2, sync: true });
  return pino({ level }, stream);
}
