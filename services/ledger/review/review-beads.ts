// A reviewing role gets each submission as a small bead, whose close reason is its verdict.
import { STAMP, type Bead } from '../../../shared/domain/bead.ts';
import { FLEET_ACTOR } from '../../../shared/domain/claim.ts';
import { reviewRequestOf, verdictIn } from '../../../shared/domain/review.ts';
import type { BeadRun } from '../../../shared/domain/run.ts';
import type { MergeQueue, Submission } from '../../../shared/store/merge-queues.ts';
import { requireStanding } from '../../../shared/store/view/view.ts';
import { clip, oneLine } from '../../../shared/support/text.ts';
import { changeQueue } from '../landing/change-queue.ts';
import { requireMap } from '../landing/require-map.ts';
import { finishBatch } from '../scheduling/finish.ts';
import type { FollowUp } from '../scheduling/run-each.ts';
import type { WritableStore } from '../writable-store.ts';
import { askPerson } from './ask.ts';
import { approveSubmission, rejection } from './verdicts.ts';

/** Together these stay below the 64 KB that bd holds in a description, also where a character takes three bytes. */
const MAX_TASK = 4000;
const MAX_SUMMARY = 2000;
const MAX_DIFF = 14_000;

const roleAsked = ({ stage }: Submission): string | undefined =>
  stage.kind === 'review' ? stage.asked?.role : undefined;

const awaiting = ({ submissions }: MergeQueue, runId: string | undefined): Submission | undefined =>
  submissions.find((each) => each.runId === runId && roleAsked(each));

function unsent({ submissions, reviewBeads }: MergeQueue): Submission[] {
  const sent = new Set(Object.values(reviewBeads));
  return submissions.filter((each) => roleAsked(each) && !sent.has(each.runId));
}

/** The review beads that have ended, and those whose work no longer waits for them. */
function finished({ view, runs }: WritableStore, queue: MergeQueue): string[] {
  return Object.keys(queue.reviewBeads).filter((id) => {
    const status = view.bead(id)?.status ?? 'closed';
    return (
      !awaiting(queue, queue.reviewBeads[id]) || (['closed', 'blocked'].includes(status) && !runs.openOn(id))
    );
  });
}

function describe({ id, title, description, acceptance_criteria }: Bead, run: BeadRun, diff = ''): string {
  const command = `git diff ${run.work?.base} ${run.work?.commit}`;
  const task = [description, acceptance_criteria].filter(Boolean).join('\n\n');
  return [
    `Review the work of ${run.claim.actor} on ${id}: ${title}`,
    task && `What was asked:\n\n${clip(task, MAX_TASK)}`,
    `What its author says:\n\n${clip(run.closeReason ?? 'Nothing.', MAX_SUMMARY)}`,
    `Your checkout holds the work, which has passed its check. Nothing that you change there will land.`,
    `Close this bead with a reason that starts with "Approve:" or with "Changes:". What follows "Changes:" goes to the author word for word.`,
    diff && diff.length <= MAX_DIFF
      ? `The change (${command}):\n\n${diff}`
      : `Read the change with: ${command}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

async function send(store: WritableStore, queue: MergeQueue, submission: Submission): Promise<void> {
  const agentMap = await requireMap(store);
  const { ledger, view, runs } = store;
  const { runId, beadId } = submission;
  const { diffOf } = await import('../../../shared/reports/bead-change.ts');
  const [run, { bead }] = [runs.require(runId) as BeadRun, requireStanding(view, beadId)];
  const request = reviewRequestOf(runId);
  await ledger.refreshMadeBy(request);
  const { id } = await ledger.create(
    {
      title: `Review ${beadId}: ${oneLine(bead.title, 100)}`,
      description: describe(bead, run, diffOf(store, run)),
      labels: [agentMap.firstAgent(roleAsked(submission) ?? '')?.label ?? ''],
      priority: bead.priority,
      type: 'task',
      links: [{ target: beadId, type: 'discovered-from' }],
      metadata: { [STAMP.request]: request, [STAMP.origin]: runId },
    },
    FLEET_ACTOR,
  );
  changeQueue(store, agentMap, queue, ({ reviewBeads }) => (reviewBeads[id] = runId));
}

/** Only a run of the role that was asked can give a verdict. In any doubt, a person decides. */
async function takeVerdict(store: WritableStore, found: MergeQueue, id: string): Promise<void> {
  const agentMap = await requireMap(store);
  const { ledger, view, runs, progress } = store;
  const runId = found.reviewBeads[id] ?? '';
  await ledger.refresh([id]);
  const [last] = runs.list({ beadId: id, limit: 1 });
  const bead = view.bead(id);
  if (bead && bead.status !== 'closed')
    await ledger.close([{ id, reason: 'This review is no longer needed.' }], bead.assignee || FLEET_ACTOR);

  changeQueue(store, agentMap, found, (queue, _decide, leave) => {
    queue.reviewBeads = Object.fromEntries(
      Object.entries(queue.reviewBeads).filter(([other]) => other !== id),
    );
    const submission = awaiting(queue, runId);
    if (!submission) return;
    const role = roleAsked(submission);
    const reason = last?.outcome === 'done' && last.role === role ? (last.closeReason ?? '') : '';
    const by = `${last?.claim?.actor} (${id})`;
    const verdict = verdictIn(reason);
    if (verdict === 'approve') return void approveSubmission(store, submission, by);
    if (!verdict) return askPerson(store, submission, `The ${role} role came to no verdict, on ${id}.`);
    const past = progress.get(submission.beadId);
    progress.set({ ...past, rejections: (past.rejections ?? 0) + 1 });
    leave(submission, rejection(by, reason.replace(/^[^:.\n]*[:.\n][*_]*\s*/, '')));
  });
  await finishBatch(store, [{ runId }]);
}

export function reviewFollowUps(store: WritableStore): FollowUp[] {
  return store.mergeQueues
    .all()
    .flatMap((queue) => [
      ...finished(store, queue).map((id) => ({ beadId: id, run: () => takeVerdict(store, queue, id) })),
      ...unsent(queue).map((each) => ({ beadId: each.beadId, run: () => send(store, queue, each) })),
    ]);
}
