// The files that travel between a bead's runs as evidence: all of them without `repo`, and the ignored ones with it.
import { join } from 'node:path';
import type { Failure } from '../../../shared/domain/failure.ts';
import { IGNORED_FILES, WORKSPACE_FILES } from '../../../shared/domain/run.ts';
import type { Client } from '../../../shared/protocol/client.ts';
import type { Briefing } from '../../../shared/protocol/grant.ts';
import { codeOf, messageOf } from '../../../shared/support/errors.ts';
import { statsOf } from '../git/raw-path.ts';
import type { Reporter } from '../run/reporter.ts';
import { collectFiles, restoreFile } from './files.ts';
import { BeadFault } from './start-work.ts';
import type { Workspace } from './workspace.ts';

const TRACED = 20;
const CANNOT_RESTORE = 'Cannot restore';

export const LEAK: Failure = {
  class: 'safety_blocker',
  message:
    'Your files held the value of a secret, which now reads "[masked NAME]". Take it from the environment or its own file instead.',
};

/** Puts back what an earlier run of the bead left. A file that cannot be fails one run, which tells the next to do without it. */
export async function restoreFiles(
  client: Client,
  { dir, tag }: Workspace,
  { files, lastFailure = '' }: Briefing,
  reporter: Reporter,
): Promise<void> {
  const folder = tag.repo ? IGNORED_FILES : WORKSPACE_FILES;
  for (const { name, sha256, executable = false } of files) {
    const path = name.slice(folder.length);
    if (!name.startsWith(folder) || statsOf(join(dir, path))) continue;
    const base64 = await client.evidenceBytes({ sha256 }).catch((error: unknown) => {
      if (codeOf(error) !== 'not_found') throw error;
      reporter.trace(`Could not restore ${name}: ${messageOf(error)}`);
    });
    if (base64 === undefined) continue;
    await restoreFile(dir, path, Buffer.from(base64, 'base64'), executable).catch((error: unknown) => {
      if (lastFailure.startsWith(CANNOT_RESTORE))
        return reporter.trace(`Left out ${name}: ${messageOf(error)}`);
      throw BeadFault.from(`${CANNOT_RESTORE} ${name}`, error);
    });
  }
}

/** For a run without `repo`. Returns a failure if the files must not count as finished work. */
export async function saveFiles(workspace: Workspace, reporter: Reporter): Promise<Failure | undefined> {
  let failure: Failure | undefined;
  const { skipped, complete } = await collectFiles(workspace.dir, (path, bytes, executable) => {
    if (reporter.masker.finds(bytes)) failure = LEAK;
    return reporter.upload(WORKSPACE_FILES + path, bytes, executable);
  });
  for (const { path, why } of skipped.slice(0, TRACED)) reporter.trace(`Did not collect ${path}: ${why}`);
  // Noted in memory alone, since the files are safe only once the run is sealed.
  workspace.tag.work = complete ? 'saved' : 'kept';
  return failure;
}
