// The merge branch follows `base`, and only ever moves forward.
import type { Following, Survey } from '../../../shared/domain/schemas/landing.ts';
import type { Client } from '../../../shared/protocol/client.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { oneLine, plural, shellWord } from '../../../shared/support/text.ts';
import { checkBranchName } from '../git/branch-names.ts';
import { commitTree, isAncestor } from '../git/merge.ts';
import { findBase, type Base } from './base.ts';
import type { CheckWorkspace } from './check-workspace.ts';
import {
  droppedTrailer,
  pendingBeads,
  readDivergence,
  restoredTrailer,
  takenTrailer,
  type Commit,
  type Divergence,
} from './divergence.ts';
import { findTakenWork } from './taken-work.ts';

const MAX_RACES = 10;

type Problem = NonNullable<NonNullable<Survey['base']>['problem']>;

function foreign(branch: string, { name }: Base, commits: Commit[]): Problem {
  const [first] = commits;
  const example = `${first?.id.slice(0, 12)} (${oneLine(first?.message ?? '', 60)})`;
  return {
    kind: 'foreign',
    message:
      `${branch} was not cut from ${name}: it has ${plural(commits.length, 'commit')} that neither ${name} nor Rouse has made, such as ${example}. ` +
      `To go on with it as it is: rouse resume. To start it afresh: git branch -f ${shellWord(branch)} ${shellWord(name)}`,
  };
}

function conflict(branch: string, { name }: Base, files: string[]): Problem {
  return {
    kind: 'conflict',
    message:
      `${branch} conflicts with ${name}, in: ${oneLine(files.join(', '), 400)}. Merge either into the other and resolve that; ` +
      `or, to drop the work that ${name} lacks: git branch -f ${shellWord(branch)} ${shellWord(name)}`,
  };
}

/** The user's own commits that were followed earlier, and that an amend, a rebase or a reset has since taken out of `base`. */
async function droppedCommits(
  { git }: CheckWorkspace,
  { own, pending }: Divergence,
  { seen = [] }: Following,
): Promise<Commit[]> {
  const formerBases = seen.filter(({ commit }) => own.some(({ id }) => id === commit));
  const dropped = new Set<Commit>();
  for (const commit of pending.filter(({ isRouses }) => !isRouses))
    for (const former of formerBases)
      // Safeguard: dropped
      if (!dropped.has(commit) && (await isAncestor(git, commit.id, former.commit))) dropped.add(commit);
  return [...dropped];
}

/**
 * Merges `base` into the tip. The changes that `base` has taken or dropped are first added to the common ancestor,
 * so that for them `base` has the last word, and its later edits are neither a conflict nor undone. Those that it
 * has restored are taken out of the ancestor, so that they count as new.
 */
async function mergeBase(
  workspace: CheckWorkspace,
  branch: string,
  [base, tip]: [Base, string],
  divergence: Divergence,
  dropped: Commit[],
): Promise<string | Problem> {
  const { git, repository } = workspace;
  const taken = await findTakenWork(git, divergence);
  const fork = await git.attempt(['merge-base', tip, base.commit]);
  let ancestor = fork.ok ? fork.stdout : await repository.emptyRoot();
  const apply = async (from: string, to: string): Promise<void> => {
    const applied = await workspace.merge({ base: from, ours: ancestor, theirs: to });
    if (!applied.conflicts) ancestor = await commitTree(git, applied.tree, [ancestor], to);
  };
  for (const id of divergence.restored.toReversed()) await apply(id, await git.text(['rev-parse', `${id}^`]));
  for (const commit of divergence.pending)
    if (taken.has(commit.id) || dropped.includes(commit))
      await apply(commit.parents[0] ?? commit.id, commit.id);
  const merged = await workspace.merge({ base: ancestor, ours: tip, theirs: base.commit });
  if (merged.conflicts) return conflict(branch, base, merged.conflicts);

  if (merged.tree === (await git.text(['rev-parse', `${base.commit}^{tree}`])))
    for (const { id, isRouses } of divergence.pending)
      if (isRouses && !taken.has(id)) taken.set(id, base.commit);
  const trailers = [
    ...[...taken].map((pair) => takenTrailer(...pair)),
    ...dropped.map(({ id }) => droppedTrailer(id)),
    ...divergence.restored.map(restoredTrailer),
  ];
  return commitTree(git, merged.tree, [tip, base.commit], `Follow ${base.name}\n\n${trailers.join('\n')}`);
}

/** Makes the merge branch if it is missing, brings it up to date with `base` if it can, and says where it then stands. */
export async function followBase(workspace: CheckWorkspace, branch: string, client: Client): Promise<Survey> {
  const { repository, agent, git } = workspace;
  checkBranchName('merge', branch);
  // Any other branch is the user's own, and is its own base.
  const follows = branch.startsWith('rouse/') && agent.base !== branch;
  const recordBase = (base: Base): Promise<Following> =>
    client.recordBase({ label: agent.label, repoFrom: agent.repoFrom, base });
  await repository.requireMovable(branch);
  for (let tries = 0; tries < MAX_RACES; tries++) {
    const [own] = follows ? [] : await repository.tips([branch]);
    const { base, tip } = own ? { tip: own } : await findBase(repository, agent.base, branch);
    if (!tip) {
      if (base) await recordBase(base);
      await repository.advance(branch, undefined, base?.commit ?? (await repository.emptyRoot()));
      continue;
    }
    if (!base || !follows) return { tip };

    const divergence = await readDivergence(git, base.commit, tip);
    const { pending, theirs, restored } = divergence;
    const beadIds = pendingBeads(divergence).map(({ beadId }) => beadId);
    const survey = (problem?: Problem): Survey => ({
      tip,
      base: { ...base, ahead: pending.length, beadIds, behind: theirs.length, problem },
    });
    const peoples = pending.filter(({ isRouses }) => !isRouses);
    const isBehind = theirs.length + restored.length > 0;
    if (!isBehind && peoples.length === 0) return survey();

    // Asked after the tip was read, the answer covers all that the tip has followed.
    const following = await recordBase(base);
    const dropped = await droppedCommits(workspace, divergence, following);
    const foreignCommits = peoples.filter((commit) => !dropped.includes(commit));
    if (foreignCommits.length > 0 && following.accepted !== base.name)
      return survey(foreign(branch, base, foreignCommits));
    if (!isBehind && dropped.length === 0) return survey();

    const next =
      divergence.own.length === 0
        ? base.commit
        : await mergeBase(workspace, branch, [base, tip], divergence, dropped);
    if (typeof next !== 'string') return survey(next);
    await repository.advance(branch, tip, next);
  }
  throw new RouseError('unavailable', `Someone else keeps moving ${branch}.`);
}
