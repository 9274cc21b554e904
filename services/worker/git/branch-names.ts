import { RouseError } from '../../../shared/support/errors.ts';
import { sha256 } from '../../../shared/support/ids.ts';

/** A ref is a file, whose name with `.lock` must fit in 255 bytes. */
const MAX_NAME = 200;

const BEAD_BRANCHES = 'rouse/beads/';

/** A forge runs its CI on any branch that is pushed. Work that nobody has checked or approved is therefore kept in a ref that is no branch. */
export function refOnForge(branch: string): string {
  return branch.startsWith(BEAD_BRANCHES) ? `refs/${branch}` : `refs/heads/${branch}`;
}

/** Percent-encodes what git refuses, so that different ids never share a branch. */
export function beadBranch(beadId: string): string {
  const name = beadId.replace(/[^\w.-]|^\.|\.(?=\.|$|lock$)/gu, (character) =>
    Buffer.from(character).toString('hex').replace(/../g, '%$&'),
  );
  return `${BEAD_BRANCHES}${name.length > MAX_NAME ? sha256(beadId) : name}`;
}

/** The rules of `git check-ref-format --branch`, without starting git. */
export function checkBranchName(field: 'merge' | 'base', name: string): void {
  if (/^(?:HEAD|@|)$|^[-/.]|[ \p{Cc}~^:?*[\\]|\.\.|@\{|\/[/.]|\.lock(?:\/|$)|[/.]$/u.test(name)) {
    throw new RouseError('invalid', `${field} must be the name of a branch, but is ${JSON.stringify(name)}`);
  }
}
