import { StoredValue } from '../../../../shared/store/stored-value.ts';
import type { View } from '../../../../shared/store/view/view.ts';
import { RouseError } from '../../../../shared/support/errors.ts';
import { isVersionAtLeast } from '../../../../shared/support/text.ts';

const OLDEST = '0.59.0';

/** All that differs between versions of bd: the first version that does it, and the first that no longer does. */
export const VERSIONS = {
  import: ['0.61.0'],
  /** `import` drops a comment if the bead has one by that author from that second, whatever the two say. */
  oneCommentASecond: ['0.61.0', '1.0.1'],
  /** The default is Dolt inside bd's own process, which one bd at a time can open. */
  embeddedDolt: ['0.63.3'],
  /** `bd batch` closes many beads in one transaction, each with its own reason. */
  batch: ['1.0.1'],
  /** `update --defer` also sets the status, unless `--status` is given. */
  deferSetsStatus: ['1.0.1'],
  /** On a server, most commands first load `issues.jsonl` over the ledger. */
  reloadsExport: ['1.0.4', '1.0.5'],
  /** `close` takes one `--reason` for each id. */
  reasonPerId: ['1.0.5'],
  /** `show` leaves comments out without `--include-comments`. */
  commentsOnRequest: ['1.0.5'],
  /** `import` skips a bead that is older than the ledger's copy, and cannot be told not to. */
  alwaysSkipsStale: ['1.0.5', '1.1.0'],
  /** `import` skips a bead that is not newer than the ledger's copy, unless given `--allow-stale`. */
  allowStale: ['1.1.0'],
  /** The first command on an older ledger runs many migrations, and must not be killed. */
  longMigration: ['1.3.0'],
  /** `update --if-status --if-assignee` writes only to a bead that is still as it was read. */
  guardedUpdate: ['1.3.0'],
  /** `bd ready`, and no other read, reopens a `deferred` bead whose date has passed. */
  readyWakesDeferred: ['1.3.0'],
  /** A task may wait for an epic, and an epic for a task. */
  blocksAcrossTypes: ['1.3.0'],
  /** `status --no-blocked` skips the slowest of its counts. */
  quickStatus: ['1.3.0'],
} as const satisfies Record<string, [since: string, until?: string]>;

/** bd published these by accident from the code that became 1.3. Its 1.2.2 is the code of 1.1.2 again. */
const EARLY_1_3 = ['1.2.0', '1.2.1'];

export type Feature = keyof typeof VERSIONS;

export function supports(version: string | undefined, feature: Feature): boolean {
  if (version === undefined) return false;
  const code = EARLY_1_3.includes(version) ? '1.3.0' : version;
  const [since, until]: readonly [string, string?] = VERSIONS[feature];
  return isVersionAtLeast(code, since) && !(until && isVersionAtLeast(code, until));
}

export interface KnownVersion {
  /** The binary's fingerprint. */
  of: string;
  number: string;
}

/** The version of the bd behind a view. The embedded ledger has none. */
export function knownVersion({ db }: View): StoredValue<KnownVersion> {
  return new StoredValue(db, 'bd', 'ledger.view_facts');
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
