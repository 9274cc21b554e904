import { RouseError } from '../../../../shared/support/errors.ts';
import { isVersionAtLeast } from '../../../../shared/support/text.ts';

const OLDEST = '0.59.0';

/** What differs between versions of bd, with the first version that has it. */
export const SINCE = {
  import: '0.61.0',
  /** `close` takes one `--reason` for each id. */
  reasonPerId: '1.0.5',
  /** `show` leaves comments out without `--include-comments`. */
  commentsOnRequest: '1.0.5',
  /** A claim lapses after five minutes unless `bd heartbeat` renews it. */
  leases: '1.3.0',
} as const;

export type Feature = keyof typeof SINCE;

export function supports(version: string, feature: Feature): boolean {
  return isVersionAtLeast(version, SINCE[feature]);
}

/** Reads the output of `bd version`. */
export function parseVersion(output: string): string {
  const version = /\d+\.\d+\.\d+/.exec(output)?.[0];
  if (!version)
    throw new RouseError('unavailable', `'bd version' printed no version: ${output.slice(0, 200).trim()}`);
  if (!isVersionAtLeast(version, OLDEST)) {
    throw new RouseError(
      'invalid',
      `bd ${version} is too old: overlapping calls can corrupt its ledger. Upgrade to ${OLDEST} or later.`,
    );
  }
  return version;
}
