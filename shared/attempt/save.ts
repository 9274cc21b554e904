// Makes what an agent left safe, before its workspace goes.
import { join } from 'node:path';
import type { Checkout } from '../git/checkout.ts';
import type { Bead } from '../ledger/bead.ts';
import { failed } from '../runners/failure.ts';
import { WORKSPACE_FILES, type Failure } from '../runs/run.ts';
import { oneLine } from '../support/text.ts';
import { collectFiles } from '../workspace/files.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Reporter } from './reporter.ts';

const TRACED = 20;
/** Enough for a report that git ignores, and not for a build or installed packages. */
const IGNORED_LIMITS = { files: 20, bytes: 2 ** 20 };

export interface Saved {
  /** The bead's branch has work that the merge branch lacks. */
  changed: boolean;
  /** The work is safe, but must not be merged as it is. */
  failure?: Failure;
}

async function keepIgnored(paths: string[], dir: string, reporter: Reporter): Promise<void> {
  const dropped = paths.slice(TRACED);
  for (const path of paths.slice(0, TRACED)) {
    const files: Parameters<Reporter['upload']>[] = [];
    const take = async (name: string, bytes: Buffer): Promise<void> =>
      void files.push([join('ignored', path, name), bytes]);
    const { complete } = await collectFiles(join(dir, path), take, IGNORED_LIMITS);
    if (complete) for (const file of files) await reporter.upload(...file);
    else dropped.push(path);
  }
  if (dropped.length > 0)
    reporter.trace(`Ignored by git, and too much to keep: ${oneLine(dropped.join(', '), 1000)}`);
}

export async function saveCheckout(
  checkout: Checkout,
  workspace: Workspace,
  bead: Bead,
  reporter: Reporter,
): Promise<Saved> {
  const message = `${oneLine(bead.title)}\n\nBead: ${bead.id}\nRun: ${workspace.tag.runId}`;
  const { commit, diff, masked } = await checkout.save(message, reporter.masker);
  const { ignored, submodules } = await checkout.leftovers();
  workspace.tag.work = submodules.length > 0 ? 'kept' : 'saved';
  workspace.writeTag();
  if (diff) await reporter.upload('changes.diff', Buffer.from(diff));
  reporter.trace(
    diff ? `Saved the work as ${commit.slice(0, 12)} on ${checkout.branch}` : 'The checkout has no changes',
  );
  await keepIgnored(ignored, workspace.dir, reporter);

  const changed = diff !== '';
  if (submodules.length > 0) {
    const where = `${submodules.join(', ')}. It is kept in ${workspace.dir}`;
    return {
      changed,
      failure: failed(`Work inside a submodule cannot be merged, and there is some in: ${where}`),
    };
  }
  if (!masked) return { changed };
  const leak =
    'Your files held the value of a secret variable, which now reads "[masked NAME]". Take it from the environment instead.';
  return { changed, failure: { class: 'safety_blocker', message: leak } };
}

export async function saveFiles(workspace: Workspace, reporter: Reporter): Promise<Saved> {
  const { skipped, complete } = await collectFiles(workspace.dir, (path, bytes, executable) =>
    reporter.upload(WORKSPACE_FILES + path, bytes, executable),
  );
  for (const { path, why } of skipped.slice(0, TRACED)) reporter.trace(`Did not collect ${path}: ${why}`);
  // Noted in memory alone, since the files are safe only once the run is sealed.
  workspace.tag.work = complete ? 'saved' : 'kept';
  return { changed: false };
}
