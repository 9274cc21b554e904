// Fills a run's workspace: the tip, and on it whatever the bead's earlier runs changed.
import { messageOf, RouseError } from '../../../shared/support/errors.ts';
import { unique } from '../../../shared/support/lists.ts';
import { beadBranch } from '../git/branch-names.ts';
import type { Start } from '../git/commit-work.ts';
import { identityOf } from '../git/git.ts';
import { applyChange, commitTree, filesWithMarkers } from '../git/merge.ts';
import { CheckedOut, resolveAll } from '../git/origin.ts';
import type { Repository } from '../git/repository.ts';
import { BeadWork } from './bead-work.ts';
import type { Checkout } from './checkout.ts';
import { describeVerdict, type Verdict } from './exec.ts';
import { requireHook } from './hook.ts';
import { writeVisibleGit } from './visible-git.ts';

export interface WorkOrder {
  beadId: string;
  actor: string;
  /** The commit to start from, which becomes the bead's base. */
  tip: string;
  /** What the work on the bead's branch, if there is any, was based on. By default, its merge base with `tip`. */
  earlierBase?: string;
  /** The run's own folder. While that exists, the workspace is not reused until its work is saved. */
  owner: string;
}

export interface Started {
  work: BeadWork;
  branch: string;
  /** Files with conflicts that the agent must resolve. */
  conflicts: string[];
  /** Set if `setup` ran. It has failed only if the bead's own change broke it. */
  setup?: Verdict;
}

/** What stops one bead because of its own files or branch. Any other fault of a workspace would stop every bead. */
export class BeadFault extends RouseError {
  constructor(message: string) {
    super('conflict', message);
  }

  /** A full disk is nobody's own fault. */
  static from(subject: string, error: unknown): unknown {
    const isGeneral =
      /ENOSPC|EDQUOT|No space left|quota exceeded/.test(messageOf(error)) || !(error instanceof Error);
    return isGeneral ? error : new BeadFault(`${subject}: ${messageOf(error)}`);
  }
}

/** What the agent finds: `head`, and a merge under way if there are conflicts. */
interface Carried {
  head: string;
  merging?: string;
  conflicts: string[];
  setup?: Verdict;
}

async function baseOfEarlierWork(
  repository: Repository,
  pushed: string,
  { tip, earlierBase }: WorkOrder,
): Promise<string> {
  const [known] = earlierBase ? await resolveAll(repository.git, [`${earlierBase}^{commit}`]) : [];
  if (known) return known;
  const shared = await repository.git.attempt(['merge-base', tip, pushed]);
  return shared.ok ? shared.stdout : repository.emptyRoot();
}

/** The workspace is at the tip, and prepared. */
async function carry(checkout: Checkout, order: WorkOrder, pushed: string): Promise<Carried> {
  const { repository } = checkout.options;
  const { tip, actor } = order;
  const base = await baseOfEarlierWork(repository, pushed, order);
  if (base === pushed) return { head: tip, conflicts: [] };
  const markers = await filesWithMarkers(checkout.git, base, pushed);
  let head = pushed;
  if (base !== tip) {
    const conflicts = await applyChange(checkout.git, base, pushed, 'your earlier work');
    // HEAD stays at the tip, so that an agent which aborts the merge does not undo other beads' work.
    if (conflicts.length > 0) {
      await checkout.tree.followIndex();
      return { head: tip, merging: pushed, conflicts: unique([...markers, ...conflicts]).sort() };
    }
    const git = checkout.git.with({ env: identityOf(actor) });
    head = await commitTree(
      git,
      await git.text(['write-tree']),
      [tip, pushed],
      'Carry earlier work onto the new tip',
    );
  }
  await checkout.putBack(head);
  return { head, conflicts: markers, ...(await checkout.prepare(head)) };
}

/** Throws a `BeadFault` for what is this bead's own, and any other error for what would stop every bead. */
export async function startWork(checkout: Checkout, order: WorkOrder): Promise<Started> {
  const { repository, entry, exec, masker, signal } = checkout.options;
  const { beadId, actor, tip, owner } = order;
  const branch = beadBranch(beadId);
  // Found now, this costs nothing; found at the end, it costs the agent's whole run.
  await repository.requireMovable(branch).catch((error: unknown) => {
    throw error instanceof CheckedOut ? new BeadFault(error.message) : error;
  });
  const filling = checkout.putBack(tip);
  // The workspace must be at rest before a fault lets go of it.
  const [[earlier]] = await Promise.all([repository.tips([branch]).finally(() => filling), filling]);
  const onTip = await checkout.prepare(tip);
  let carried: Carried = { head: tip, conflicts: [] };
  try {
    if (earlier) carried = await carry(checkout, order, earlier);
  } catch (error) {
    signal?.throwIfAborted();
    throw BeadFault.from(`Cannot restore the earlier work on ${branch}`, error);
  }
  const { head, merging, conflicts, setup = onTip.setup } = carried;
  // Work that mends a broken `setup` may go on.
  if (onTip.setup?.passed === false && !setup?.passed)
    throw new RouseError(
      'unavailable',
      describeVerdict(`The setup '${entry.setup?.join(' ') ?? ''}'`, onTip.setup),
    );

  const { tree, slot } = checkout;
  const copies = [...checkout.copies];
  const hook = entry.hooks ? { file: requireHook(repository, checkout.dir), exec } : undefined;
  await writeVisibleGit(tree, { head, branch, merging, actor, hidden: await checkout.hidden() });
  const start: Start = { branch, base: tip, head, pushed: earlier };
  slot.update({ lastBead: beadId, work: { owner, start, copies } });
  const work = new BeadWork({
    tree,
    start,
    actor,
    masker,
    copies,
    snapshot: await checkout.snapshot(),
    hook,
  });
  return { work, branch, conflicts, setup };
}
