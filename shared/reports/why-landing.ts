// Why a bead whose agent has finished is not closed yet, and why one is held back for the sake of its merge branch.
import type { AgentMap } from '../config/agent-map.ts';
import { checkTermsOf, lands } from '../config/check-terms.ts';
import type { Agent } from '../config/map-entry.ts';
import { tipVerdict, type MergeQueue, type Submission } from '../store/merge-queues.ts';
import type { Progress } from '../store/progress.ts';
import type { Store } from '../store/store.ts';
import { headline, oneLine, plural, sentence, shellWord } from '../support/text.ts';
import { inOrder, redTipOutput, queuedStateOf } from './landing.ts';
import type { Why } from './schemas.ts';

const redTip = (queue: MergeQueue): string =>
  `${queue.branch} fails its check by itself: ${sentence(headline(redTipOutput(queue) ?? ''))}`;
const MEND = 'Mend the check on the base, or add a bead that does. Its output: rouse status';

function standingOf(queue: MergeQueue, submission: Submission): string {
  const { branch, jobs } = queue;
  const { stage, runId, retries } = submission;
  switch (queuedStateOf(queue, submission)) {
    case 'waiting':
      return `waits to be checked and put on ${branch}, with ${plural(inOrder(queue).indexOf(submission), 'bead')} before it`;
    case 'checking': {
      const others = (jobs.find(({ runIds }) => runIds.includes(runId))?.runIds.length ?? 1) - 1;
      return `is being checked on ${branch}${others > 0 ? `, together with ${plural(others, 'other bead')}` : ''}`;
    }
    case 'suspect':
      return 'was in a batch that failed its check, which is being split to find the cause';
    case 'doubted':
      if (stage.kind !== 'alone' || stage.failures <= retries)
        return 'failed its check, which is run again in case it is flaky';
      return stage.tipPassed
        ? 'fails its check, which is now run on its own commit, in case it fails only together with newer work'
        : `fails its check, which is now run on ${branch} without it`;
    case 'kept':
      return `is kept until the check can pass, and has spent no attempt. ${redTip(queue).replace(/\.$/, '')}`;
    case 'behind':
      return `waits for ${submission.behind}, which is resolving a conflict in the same files`;
    case 'review':
      return 'has passed its check, and waits for a review';
    case 'delivering':
      return 'has passed its check, and goes on as a pull request';
    case 'landing':
      return `has passed its check, and is being put on ${branch}`;
  }
}

export function explainLanding({ mergeQueues, workers }: Store, id: string): Why {
  const found = mergeQueues.submissionOf(id);
  if (!found) return { code: 'landing', summary: `${id} is leaving the merge queue.` };
  const { queue, submission } = found;
  const { role, stage } = submission;
  if (stage.kind === 'review') {
    const summary = `The work on ${id} has passed its check, and waits for a review. ${stage.asked?.reason}`;
    return {
      code: 'review',
      summary,
      next: `Read it: rouse diff ${shellWord(id)}. Then approve or reject it.`,
    };
  }
  const stopped =
    queue.survey?.base?.problem?.message ??
    (queue.fault && `Git is failing, which spends no attempt: ${queue.fault.message}`);
  if (stopped)
    return {
      code: 'landing',
      summary: `The work on ${id} is finished, but cannot land. ${sentence(stopped)}`,
      next: `Put that right; Rouse keeps trying. To try at once: rouse resume ${shellWord(role)}`,
    };
  const summary = `The work on ${id} is finished, and ${standingOf(queue, submission)}.`;
  if (stage.kind === 'kept') return { code: 'red-base', summary, next: MEND };
  const hasWorker = workers.alive().some((worker) => worker.role === role);
  return {
    code: 'landing',
    summary,
    next: hasWorker ? undefined : `No ${role} worker is running. Start the fleet: rouse up`,
  };
}

export function explainConflictTurn({ beadId, conflict }: Progress): Why {
  const files = oneLine(conflict?.files.join(', ') ?? '');
  return {
    code: 'conflict',
    summary: `${beadId} conflicts with newer work in ${files}, as other beads do. They take turns, so that each resolves it once.`,
  };
}

/** For a bead that could start, if doubt about its merge branch may be what holds it back. */
export function explainTipWatch(
  { mergeQueues }: Store,
  agentMap: AgentMap,
  id: string,
  agent: Agent | undefined,
): Why | undefined {
  if (!lands(agent)) return undefined;
  const queue = mergeQueues.get(agent.repo, agent.merge);
  const { settings } = checkTermsOf(agent);
  const watch = queue.watches.find((each) => each.settings === settings);
  if (!watch) return undefined;
  if (tipVerdict(queue, settings))
    return {
      code: 'red-base',
      summary: `${id} is ready, but runs start one at a time. ${redTip(queue)}`,
      next: MEND,
    };
  return watch.unverifiedRuns < (agentMap.firstAgent(watch.role)?.concurrency ?? 1)
    ? undefined
    : {
        code: 'held',
        summary: `${id} is ready, and starts once ${queue.branch} is known to pass its check.`,
      };
}
