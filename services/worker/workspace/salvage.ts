// Saves what is in the workspace of a run that ended without doing so itself.
import { existsSync, readFileSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { IGNORED_FILES, WORKSPACE_FILES } from '../../../shared/domain/run.ts';
import type { Upload } from '../../../shared/domain/schemas/runs.ts';
import type { Client } from '../../../shared/protocol/client.ts';
import { beadBranch } from '../git/branch-names.ts';
import type { Start } from '../git/commit-work.ts';
import { Repository } from '../git/repository.ts';
import { grantedVariables } from '../process/environment.ts';
import { Masker } from '../process/mask.ts';
import { UPLOAD_BYTES, uploadOf } from '../run/reporter.ts';
import { BeadWork } from './bead-work.ts';
import { secretsInCopies } from './copies.ts';
import { collectFiles } from './files.ts';
import { Slot } from './pool.ts';
import { Snapshot } from './snapshot.ts';
import { removeAll } from './sweep.ts';
import { copyIndex } from './visible-git.ts';
import { WorkTree } from './work-tree.ts';
import type { Workspace } from './workspace.ts';

type Keep = (name: string, bytes: Buffer, executable: boolean) => Promise<void>;

interface Found {
  tree: WorkTree;
  start: Start;
  copies: string[];
}

function inPool(repository: Repository, { slot }: Workspace): Found | undefined {
  return slot?.state.work && { tree: new WorkTree(repository, slot.dir, slot.root), ...slot.state.work };
}

/** Release 0.1.0 made a clone in the run's own folder, and noted its base in `.git/rouse.json` before any agent ran. */
async function inOwnClone(repository: Repository, { root, dir, tag }: Workspace): Promise<Found | undefined> {
  const note = join(dir, '.git/rouse.json');
  if (!existsSync(note)) return undefined;
  const { base, pushed } = JSON.parse(readFileSync(note, 'utf8')) as { base: string; pushed?: string };
  const branch = beadBranch(tag.beadId ?? '');
  // These bring the base into the store, wherever it came from.
  await repository.tips([branch, ...(tag.merge ? [tag.merge] : [])]);
  await ((await repository.head()) ?? repository.emptyRoot());
  const tree = new WorkTree(repository, dir, root);
  await tree.renewGitDir(base);
  // That clone used no filters. Its index tells which files are untouched, and so must not be filtered now.
  if (existsSync(join(dir, '.git/index'))) copyIndex(join(dir, '.git/index'), tree.index);
  await tree.git.text(['read-tree', '--reset', base]);
  return { tree, start: { branch, base, head: base, pushed }, copies: [] };
}

/** Whether it was all saved, and the branch that it went to. */
async function salvageCheckout(
  workspace: Workspace,
  repo: string,
  masker: Masker,
  keep: Keep,
): Promise<{ complete: boolean; branch?: string }> {
  const { root, tag, workDir } = workspace;
  const { runId, beadId = '', actor = '' } = tag;
  if (tag.slot && !workspace.slot?.isHeld) workspace.slot = Slot.reclaim(tag.slot, root);
  if (tag.slot && !workspace.slot?.state.work) return { complete: true };
  const repository = await Repository.open({ workDir, repo, deliver: tag.deliver });
  const found = tag.slot ? inPool(repository, workspace) : await inOwnClone(repository, workspace);
  // A clone that was never finished has a mark in its `.git`. Any other files without a note are an agent's.
  if (!found)
    return {
      complete: existsSync(join(workspace.dir, '.git/rouse-unfinished')) || (await isEmpty(workspace.dir)),
    };
  if (!existsSync(found.tree.dir)) return { complete: !existsSync(workspace.keptDir) };

  masker.add(secretsInCopies(repository, found.copies));
  const work = new BeadWork({
    ...found,
    actor,
    masker,
    snapshot: await Snapshot.load(found.tree.home, found.tree.dir),
  });
  // What cannot be committed now never can, and is kept for a person. A push is tried again later.
  const committed = await work.commit(`Unfinished work on ${beadId}`).catch(() => undefined);
  if (!committed) return { complete: false };
  // A branch of its own: a later run may be at work on the bead's.
  const branch = committed.commit === found.start.head ? undefined : beadBranch(`${beadId}-${runId}`);
  if (branch) await work.push(committed, branch);

  const { handwritten, dropped } = await work.leftovers();
  for (const { path, bytes, executable } of handwritten) await keep(IGNORED_FILES + path, bytes, executable);
  const complete = committed.submodules.length === 0;
  if (complete) await removeAll(found.tree.dir, dropped);
  // Release 0.1.0 moved ignored files here before it sealed them.
  const aside = await collectFiles(join(root, IGNORED_FILES), (path, ...file) =>
    keep(IGNORED_FILES + path, ...file),
  );
  return { complete: complete && aside.complete, branch };
}

async function isEmpty(dir: string): Promise<boolean> {
  return (await readdir(dir).catch(() => [])).every((name) => name === '.git');
}

/** Marks the workspace as saved or as kept, and returns the places where the work went. */
export async function salvage(client: Client, workspace: Workspace): Promise<string[]> {
  const { runId, repo, env = [] } = workspace.tag;
  const masker = new Masker(grantedVariables({ env }));
  const places = new Set<string>();
  let uploads: Upload[] = [];
  let bytesInHand = 0;
  const send = async (): Promise<void> => {
    if (uploads.length > 0) await client.salvageRun({ runId, uploads });
    [uploads, bytesInHand] = [[], 0];
  };
  const keep: Keep = async (name, bytes, executable) => {
    places.add('with the evidence');
    uploads.push(uploadOf(masker, name, bytes, executable));
    if ((bytesInHand += bytes.length) > UPLOAD_BYTES) await send();
  };

  const { complete, branch }: { complete: boolean; branch?: string } = await (repo
    ? salvageCheckout(workspace, repo, masker, keep)
    : collectFiles(workspace.dir, (path, ...file) => keep(WORKSPACE_FILES + path, ...file)));
  await send();
  await (complete ? workspace.markSaved() : workspace.keep());
  return [...(branch ? [`on the branch ${branch}`] : []), ...places];
}
