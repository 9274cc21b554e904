// Puts the queue's decisions into the words that a bead's agent, and `why`, are given.
import type { Run } from '../../../shared/domain/run.ts';
import type { MergeQueue } from '../../../shared/store/merge-queues.ts';
import { oneLine } from '../../../shared/support/text.ts';
import type { Conclusion } from '../scheduling/outcome.ts';
import type { Decision } from './job-results.ts';

export const listed = (names: string[]): string => oneLine(names.join(', '), 1000);

export const returned = (reason: string): Conclusion => ({ kind: 'returned', reason });

/** The last failure of the submission's change by itself, with the end of its output. */
export function checkFailure({ landing, work }: Run, circumstance: string): string {
  const { summary = 'The check failed', output = '' } = landing?.failure ?? {};
  const without = work?.ignored?.length ? `, without what git ignores (${listed(work.ignored)})` : '';
  return `${summary} ${circumstance}${without}${output ? `:\n${output}` : '.'}`;
}

export function conclusionOf(decision: Decision, { branch }: MergeQueue, run: Run): Conclusion {
  switch (decision.kind) {
    case 'landed':
      return { kind: 'passed' };
    case 'failed':
      return {
        kind: 'failed',
        failure: {
          class: 'agent_blocker',
          message: checkFailure(run, `with this work on ${branch}, which passes by itself`),
        },
      };
    case 'failed-together': {
      const others = run.landing?.landedSince ?? [];
      const newer =
        others.length > 0
          ? `${listed(others)}, which landed on ${branch} meanwhile`
          : `newer commits on ${branch}`;
      return returned(
        `This work passes alone, and fails only together with ${newer}. ${checkFailure(run, 'on both')}`,
      );
    }
    case 'conflict':
      return {
        kind: 'returned',
        reason: `This work conflicts with newer work on ${branch}, in: ${listed(decision.files)}. Resolve the conflicts, then close again.`,
        conflicts: decision.files,
      };
    case 'missing':
      return returned(`The submitted commit is no longer on this bead's branch, so nothing was merged.`);
  }
}

export function secondTryOnRedTip({ branch }: MergeQueue, run: Run): Conclusion {
  const advice = `If this bead is to mend that, go on until the check passes. If it is not, close it again, and it will wait.`;
  return returned(
    `${branch} fails its check by itself. ${advice} ${checkFailure(run, 'with this work too')}`,
  );
}
