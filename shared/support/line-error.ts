import { RouseError } from './errors.ts';

export function lineError(source: string, line: number, cause: string): RouseError {
  return new RouseError('invalid', `${source}, line ${line}: ${cause}`);
}

/** A value as a message shows it: quoted, on one line and short. */
export function shown(value: unknown): string {
  const text = JSON.stringify(value) ?? 'nothing';
  return text.length > 80 ? `${text.slice(0, 77)}...` : text;
}
