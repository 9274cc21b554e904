import { RouseError } from '../../../shared/support/errors.ts';

/** A sandbox cannot start, or would not hold. That is no fault of a bead's, so the role pauses. */
export class SandboxError extends RouseError {
  constructor(cause: string, fix: string) {
    super('unavailable', `${cause}. ${fix}, or set "sandbox": false in the map to run unconfined.`);
  }
}
