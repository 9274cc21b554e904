// Makes what an agent left safe, before its workspace goes.
import { mkdir, rename } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Bead } from '../../../shared/domain/bead.ts';
import type { Failure } from '../../../shared/domain/failure.ts';
import { IGNORED_FILES, WORKSPACE_FILES } from '../../../shared/domain/run.ts';
import { oneLine } from '../../../shared/support/text.ts';
import type { Checkout } from '../git/checkout.ts';
import type { Leftovers } from '../git/leftovers.ts';
import type { Reporter } from '../run/reporter.ts';
import { failed } from '../runners/failure.ts';
import { collectFiles, REBUILDABLE, type Collection } from './files.ts';
import type { Workspace } from './workspace.ts';

const TRACED = 20;
const LEAK: Failure = {
  class: 'safety_blocker',
  message:
    'Your files held the value of a secret variable, which now reads "[masked NAME]". Take it from the environment instead.',
};

export interface Saved {
  /** The bead's branch has work that the merge branch lacks. */
  changed: boolean;
  /** What git ignores, and a check does not see. */
  unseen?: string[];
  /** The work is safe, but must not be merged as it is. */
  failure?: Failure;
}

export type Keep = (name: string, bytes: Buffer, executable: boolean) => Promise<void>;

function traceSkipped({ skipped }: Collection, reporter: Reporter): void {
  for (const { path, why } of skipped.slice(0, TRACED)) reporter.trace(`Did not collect ${path}: ${why}`);
}

const isSetAside = (path: string): boolean => !REBUILDABLE.has(basename(path));

/**
 * Moves what git ignores out of the checkout, where a check would take it for part of the work, and keeps it.
 * It is `complete` only if no submodule holds work either.
 */
export async function collectLeftovers(
  checkout: Checkout,
  workspace: Workspace,
  keep: Keep,
): Promise<Leftovers & Collection> {
  const { ignored, submodules } = await checkout.leftovers();
  const aside = join(workspace.root, IGNORED_FILES);
  for (const path of ignored.filter(isSetAside)) {
    await mkdir(dirname(join(aside, path)), { recursive: true });
    await rename(join(workspace.dir, path), join(aside, path));
  }
  const { skipped, complete } = await collectFiles(
    aside,
    (path, ...file) => keep(IGNORED_FILES + path, ...file),
    { skipRebuildable: true },
  );
  return { ignored, submodules, skipped, complete: complete && submodules.length === 0 };
}

export async function saveCheckout(
  checkout: Checkout,
  workspace: Workspace,
  bead: Bead,
  reporter: Reporter,
): Promise<Saved> {
  const message = `${oneLine(bead.title)}\n\nBead: ${bead.id}\nRun: ${workspace.tag.runId}`;
  const { commit, diff, masked } = await checkout.save(message, reporter.masker);
  if (diff) await reporter.upload('changes.diff', Buffer.from(diff));
  reporter.trace(
    diff ? `Saved the work as ${commit.slice(0, 12)} on ${checkout.branch}` : 'The checkout has no changes',
  );
  const leftovers = await collectLeftovers(checkout, workspace, (...file) => reporter.upload(...file));
  const { ignored, submodules, complete } = leftovers;
  traceSkipped(leftovers, reporter);
  if (ignored.length > 0) {
    reporter.trace(`Ignored by git, and so not on the branch: ${oneLine(ignored.join(', '), 1000)}`);
    await reporter.flush();
  }
  workspace.tag.work = complete ? 'saved' : 'kept';
  workspace.writeTag();

  const changed = diff !== '';
  if (submodules.length > 0) {
    const where = `${submodules.join(', ')}. It is kept in ${workspace.dir}`;
    return {
      changed,
      failure: failed(`Work inside a submodule cannot be merged, and there is some in: ${where}`),
    };
  }
  return { changed, unseen: ignored.filter(isSetAside), failure: masked ? LEAK : undefined };
}

export async function saveFiles(workspace: Workspace, reporter: Reporter): Promise<Saved> {
  let failure: Failure | undefined;
  const collection = await collectFiles(workspace.dir, (path, bytes, executable) => {
    if (reporter.masker.finds(bytes)) failure = LEAK;
    return reporter.upload(WORKSPACE_FILES + path, bytes, executable);
  });
  traceSkipped(collection, reporter);
  // Noted in memory alone, since the files are safe only once the run is sealed.
  workspace.tag.work = collection.complete ? 'saved' : 'kept';
  return { changed: false, failure };
}
