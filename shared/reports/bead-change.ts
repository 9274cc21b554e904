// A bead's change, read from the evidence, so that showing it needs no access to the repository.
import parseDiff from 'parse-diff';
import { DIFF_CUT_MARK, DIFF_FILE } from '../domain/diff-file.ts';
import type { Run } from '../domain/run.ts';
import { spendOf, sumOf } from '../domain/spend.ts';
import type { Submission } from '../store/merge-queues.ts';
import type { Store } from '../store/store.ts';
import { requireStanding } from '../store/view/view.ts';
import { RouseError } from '../support/errors.ts';
import type { ChangeSize } from './report-schemas.ts';
import type { BeadChange, ChangedFile, ChangedFiles } from './review-schemas.ts';
import { beadVersion } from './versions.ts';

/** By name alone, since an agent could put a mark such as `@generated` in any file. */
const GENERATED =
  /(?:^|\/)(?:package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|(?:dist|vendor|__snapshots__)\/.*)$|\.(?:lock|min\.js|min\.css|map|snap|pb\.go)$/;

/** One for each file. No line of a hunk starts as a file does, since each starts with a sign or a space. */
function patchesIn(diff: string): string[] {
  return diff.split(/(?<=\n)(?=diff --git )/);
}

function linesChangedBy(patch: string): Pick<ChangeSize, 'added' | 'removed'> {
  const lines = { added: 0, removed: 0 };
  for (let at = patch.indexOf('\n@@'); at >= 0; at = patch.indexOf('\n', at + 1)) {
    if (patch[at + 1] === '+') lines.added++;
    if (patch[at + 1] === '-') lines.removed++;
  }
  return lines;
}

export function sizeOfChange(diff: string): ChangeSize {
  const files = patchesIn(diff).map(linesChangedBy);
  const sum = (kind: 'added' | 'removed'): number => files.reduce((total, lines) => total + lines[kind], 0);
  return {
    files: files.length,
    added: sum('added'),
    removed: sum('removed'),
    incomplete: diff.endsWith(DIFF_CUT_MARK),
  };
}

function filesIn(diff: string, protectedFiles: string[]): ChangedFile[] {
  return patchesIn(diff).flatMap((patch) =>
    parseDiff(patch)
      .slice(0, 1)
      .map(({ from = '', to = '', new: isNew, deleted }) => {
        const path = deleted ? from : to;
        const isProtected = protectedFiles.some((each) => each === path || each.startsWith(`${path} (`));
        const status = isNew ? 'added' : deleted ? 'deleted' : from === to ? 'changed' : 'renamed';
        return {
          path,
          status,
          ...linesChangedBy(patch),
          generated: !isProtected && GENERATED.test(path),
          protected: isProtected,
          patch,
        };
      }),
  );
}

/** The diff that a run left, or undefined if it has none or that was pruned. */
export function diffOf({ evidence }: Store, { artifacts }: Run): string | undefined {
  const kept = artifacts.findLast(({ name }) => name === DIFF_FILE);
  return kept && evidence.bytes(kept.sha256)?.toString();
}

export function filesChangedBy(store: Store, run: Run, protectedFiles: string[] = []): ChangedFiles {
  const diff = diffOf(store, run);
  const incomplete = diff?.endsWith(DIFF_CUT_MARK) ?? run.work !== undefined;
  return { files: filesIn(diff ?? '', protectedFiles), incomplete };
}

/** A landing or a revert is over only once its bead shows that, since nothing more can be done to it before. */
function stateOf({ runs }: Store, run: Run, recent: Run[], submission?: Submission): BeadChange['state'] {
  const isSettled = ({ id }: Run): boolean => runs.openAmong([id]).size === 0;
  if (submission?.runId === run.id) return submission.stage.kind === 'review' ? 'review' : 'queued';
  const revert = recent.find(
    ({ outcome, reverts }) => outcome === 'reverted' && reverts?.runIds.includes(run.id),
  );
  if (revert) return isSettled(revert) ? 'reverted' : 'reverting';
  if (submission?.reverts) return 'reverting';
  if (!run.landing?.commit) return 'unmerged';
  return isSettled(run) ? 'landed' : 'queued';
}

export function changeOfBead(store: Store, id: string): BeadChange {
  const { runs, view, mergeQueues } = store;
  const { title } = requireStanding(view, id).bead;
  const run = runs.lastChangeOn(id);
  if (!run?.work) throw new RouseError('not_found', `No run on ${id} has changed a repository.`);
  const recent = runs.list({ beadId: id, limit: 100 });
  const submission = mergeQueues.submissionOf(id)?.submission;
  const { stage, protectedFiles = [] } = submission ?? {};
  return {
    beadId: id,
    title,
    version: beadVersion(store, id),
    runId: run.id,
    commit: run.work.commit,
    base: run.work.base,
    state: stateOf(store, run, recent, submission),
    reason: stage?.kind === 'review' ? stage.asked?.reason : recent[0]?.failure?.message,
    summary: run.closeReason,
    check: run.landing?.check,
    approval: run.landing?.approval,
    spend: sumOf((run.claim?.root === id ? runs.usageUnder(id, '') : runs.usageOn(id)).map(spendOf)),
    ...filesChangedBy(store, run, protectedFiles),
  };
}
