import type { Claim } from '../../../shared/domain/run.ts';
import type { Store } from '../../../shared/store/store.ts';
import { plural } from '../../../shared/support/text.ts';

/** Why a run under this claim may create no more beads, if it may not. */
export function creationLimit(
  { runs }: Store,
  { root, depth, terms: { limits } }: Claim,
): string | undefined {
  if (depth >= limits.depth) {
    return `A new bead was refused: agents may create beads ${plural(limits.depth, 'level')} deep under ${root} (limits.depth).`;
  }
  if (runs.createdUnder(root) >= limits.created) {
    return `A new bead was refused: agents may create ${plural(limits.created, 'bead')} under ${root} (limits.created).`;
  }
  return undefined;
}
