import { RouseError } from './errors.ts';

export function lineError(source: string, line: number, cause: string): RouseError {
  return new RouseError('invalid', `${source}, line ${line}: ${cause}`);
}

/** The line that a `lineError` about `source` names. It is read from the message, since no more crosses a transport. */
export function lineIn({ message }: Error, source: string): number | undefined {
  const start = `${source}, line `;
  return message.startsWith(start) ? Number.parseInt(message.slice(start.length)) : undefined;
}

/** A value as a message shows it: quoted, on one line and short. */
export function shown(value: unknown): string {
  const text = JSON.stringify(value) ?? 'nothing';
  return text.length > 80 ? `${text.slice(0, 77)}...` : text;
}
