export const ERROR_CODES = [
  /** The input is wrong, and repeating it will not help. */
  'invalid',
  'not_found',
  /** The input is fine, but the bead or run is not in a state that allows it. */
  'conflict',
  /** An agent asked for something that agents may not do. */
  'refused',
  /** The run that made the request is no longer the bead's live run. */
  'superseded',
  /** bd, Redis, the disk or a service did not answer. Repeating the request is safe. */
  'unavailable',
  /** A bug in Rouse. It is logged, and repeating the request will not help. */
  'internal',
] as const;

export type ErrorCode = (typeof ERROR_CODES)[number];

/** An error whose message is written for the user. Callers tell errors apart by `code`. */
export class RouseError extends Error {
  override readonly name = 'RouseError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A failed system call, such as a write to a full disk, may pass. Any other surprise is a bug. */
export function codeOf(error: unknown): ErrorCode {
  if (error instanceof RouseError) return error.code;
  return (Object(error) as NodeJS.ErrnoException).syscall === undefined ? 'internal' : 'unavailable';
}
