import { readFileSync } from 'node:fs';
import { RouseError } from '../../../shared/support/errors.ts';
import { isRegularFile, under } from './raw-path.ts';
import type { Repository } from './repository.ts';
import { hasLfs } from './user-settings.ts';

/** Filters without which a new file would be committed in the clear. */
const ENCRYPTS = /^(?:git-crypt|crypt)(?:-|$)/;

function filtersNamedIn(attributes: Buffer | string | undefined): string[] {
  return [...(attributes?.toString() ?? '').matchAll(/^(?!\s*#).*\sfilter=(\S+)/gm)].map(
    ([, name = '']) => name,
  );
}

/** Throws if files would not be read or stored as the repository means them to be. `attributeFiles` are raw paths. */
export function checkFilters(
  { settings, files, local }: Repository,
  dir: string,
  attributeFiles: string[],
): void {
  const refuse = (reason: string): never => {
    throw new RouseError('unavailable', `Cannot make a faithful checkout: ${reason}`);
  };
  const texts = attributeFiles
    .map((path) => under(dir, path))
    .filter(isRegularFile)
    .map((file) => readFileSync(file));
  for (const name of new Set([files['info/attributes'], ...texts].flatMap(filtersNamedIn))) {
    if (name === 'lfs' && !hasLfs())
      refuse('the repository uses Git LFS, and git-lfs is not on PATH. Install it.');
    if (name === 'annex') refuse('the repository uses git-annex, whose content Rouse cannot carry.');
    if (ENCRYPTS.test(name) && !settings.hasFilter(name)) {
      const fix = local ? 'Unlock the repository.' : 'Set "repo" to an unlocked clone on this host.';
      refuse(`the filter '${name}' has no key here, so new files would be committed in the clear. ${fix}`);
    }
  }
}
