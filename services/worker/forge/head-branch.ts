// The branch that a pull request is made from. Rouse only ever adds commits to it, so people's stay.
import { join } from 'node:path';
import type { PullBranch } from '../../../shared/domain/schemas/pull-requests.ts';
import type { Change } from '../../../shared/protocol/operations/landing.ts';
import { beadBranch } from '../git/branch-names.ts';
import { commitMessage, trailersOf } from '../git/commit-message.ts';
import { gitFailure, identityOf, type Git } from '../git/git.ts';
import { commitTree, isAncestor } from '../git/merge.ts';
import { RemoteOrigin } from '../git/remote-origin.ts';
import type { Repository } from '../git/repository.ts';
import type { CheckWorkspace } from '../landing/check-workspace.ts';
import { findTarget } from './remote.ts';

export class HeadBranch {
  readonly #origin: RemoteOrigin;

  constructor(
    private readonly repository: Repository,
    remote: string,
    readonly name: string,
  ) {
    this.#origin = new RemoteOrigin(remote, repository.git, repository.lfsDir, remote);
  }

  /** Undefined if the remote has no such branch. */
  async fetch(): Promise<string | undefined> {
    return (await this.#origin.tips([this.name]))[0];
  }

  /** Throws if the branch is no longer at `expected`. */
  push(commit: string, expected: string | undefined, base: string): Promise<void> {
    const { git, lfsDir, local } = this.repository;
    const lfsDirs = [lfsDir, ...(local ? [join(local.commonDir, 'lfs')] : [])];
    return this.#origin.publish({ branch: this.name, expected, commit }, { git, lfsDirs, base });
  }
}

/** Merges two commits by their history. The files that conflict are in the tree, with their markers. */
export async function mergeCommits(
  git: Git,
  ours: string,
  theirs: string,
): Promise<{ tree: string; conflicts: string[] }> {
  const args = ['merge-tree', '--write-tree', '--no-messages', '--name-only', '-z', ours, theirs];
  const { stdout, stderr } = await git.attempt(args);
  const [tree, ...conflicts] = stdout.split('\0').filter(Boolean);
  if (!tree) throw gitFailure(args, stderr);
  return { tree, conflicts };
}

/** The commit that a run's work was pushed as, if `head` has it. */
export async function commitOfRun(
  git: Git,
  runId: string,
  head: string,
  onto: string,
): Promise<string | undefined> {
  const found = await git.text(['rev-list', '--fixed-strings', `--grep=Run: ${runId}`, head, `^${onto}`]);
  return found.split('\n').at(-1) || undefined;
}

export interface Revision {
  change: Change;
  /** The agent's own commit, whose history says which of the branch's commits it has taken in. */
  work: string;
  /** The change as it was checked, and its parent. */
  checked: string;
  onto: string;
}

/** The one commit that brings `head` up to the checked work, and keeps what people have pushed since the run began. */
export async function revise(
  git: Git,
  head: string,
  revision: Revision,
): Promise<{ commit: string } | { conflicts: string[] }> {
  const { change, work, checked, onto } = revision;
  const ours = await commitTree(git, `${checked}^{tree}`, [work, onto], 'The checked work');
  const { tree, conflicts } = await mergeCommits(git, ours, head);
  if (conflicts.length > 0) return { conflicts };
  const parents = (await isAncestor(git, onto, head)) ? [head] : [head, onto];
  if (parents.length === 1 && tree === (await git.text(['rev-parse', `${head}^{tree}`])))
    return { commit: head };
  const { title, reason, actor } = change;
  const message = commitMessage(`Revise: ${title}`, reason, trailersOf(change));
  return { commit: await commitTree(git.with({ env: identityOf(actor) }), tree, parents, message) };
}

/** Before a run: merges the pull request's head into the bead's own branch. Conflicts stay there for the agent. */
export async function takeInHead(
  { repository, git, agent }: CheckWorkspace,
  beadId: string,
  { branch, pushed }: PullBranch,
): Promise<void> {
  const { remote } = await findTarget(repository, agent.base);
  const head = await new HeadBranch(repository, remote, branch).fetch();
  if (!head) return;
  const own = (await repository.tips([beadBranch(beadId)]))[0];
  if (own && (await isAncestor(git, head, own))) return;

  let merged = head;
  if (own) {
    // What was pushed shares no commit with the work that it was made from, so git is told that it follows from that.
    const isUnlinked =
      pushed && !(await isAncestor(git, pushed.commit, own)) && (await isAncestor(git, pushed.work, own));
    const theirs = isUnlinked ? await commitTree(git, `${head}^{tree}`, [pushed.work, head], branch) : head;
    const { tree } = await mergeCommits(git, own, theirs);
    merged = await commitTree(git, tree, [own, head], `Merge ${branch}`);
  }
  await repository.advance(beadBranch(beadId), own, merged);
}
