// What follows from a run. Pure: the caller gathers the facts, and applies the verdict.
import type { Failure } from '../../../shared/domain/failure.ts';
import {
  reachedAgent,
  type BeadRun,
  type Ending,
  type Outcome,
  type Run,
  type Step,
} from '../../../shared/domain/run.ts';
import { isModel } from '../../../shared/domain/runner-kinds.ts';
import type { Progress } from '../../../shared/store/progress.ts';
import { clip, plural } from '../../../shared/support/text.ts';
import { MINUTE, SECOND } from '../../../shared/support/time.ts';
import { parkingComment } from './park.ts';

const MAX_BACKOFF_MS = 10 * MINUTE;
const MAX_REASON = 4000;

/** The bead as the run left it. */
export interface BeadAfterRun {
  /** It is still under the run's claim: nobody has closed or taken it. */
  ours: boolean;
  blocked: boolean;
  /** Those that had all closed before the run began do not count. */
  children: 'none' | 'open' | 'closed';
  /** It has an open question. */
  asking: boolean;
  /** A question was answered while the run went on. */
  answered: boolean;
  /** Its labels now call for another role. */
  relabelled: boolean;
  /** It has a note, a comment or a change of text that the agent has not seen. */
  unseen: boolean;
}

export interface Verdict {
  outcome: Outcome;
  failure?: Failure;
  step: Step;
  /** Undefined when there is nothing left to remember. */
  progress?: Progress;
}

/** What a run is judged on: its ending or, once it has been submitted, the merge queue's word. */
export type Conclusion =
  | Ending
  | {
      kind: 'returned';
      reason: string;
      conflicts?: string[]; /** For the bead's thread. */
      comment?: string;
      /** See `Progress`. */
      checkpoint?: string;
    };

type AgentsOutcome = Exclude<Outcome, 'reverted'>;
type Ended = Pick<Run, 'closeReason' | 'cancelledBy' | 'worker' | 'work' | 'checkpoint'>;
type Judged = Ended &
  Pick<BeadRun, 'id' | 'beadId' | 'claim' | 'capped' | 'onRedTip' | 'runner'> &
  Partial<Pick<Run, 'artifacts'>>;

const NO_CLOSE: Failure = {
  class: 'agent_blocker',
  message: 'The agent ended without closing the bead, handing it on or asking a question.',
};

const UNFINISHED =
  'The run that split this bead did not end well. Its children have closed; finish what is left.';

/** How the run would end if its work passes the checks, where it is one of the two ways that merge work. */
export function pendingOutcomeOf(run: Ended, bead: BeadAfterRun): 'close' | 'split' | undefined {
  if (run.cancelledBy !== undefined || !bead.ours || bead.unseen) return undefined;
  const free = !bead.asking && !bead.blocked && bead.children !== 'open';
  return run.closeReason !== undefined && free ? 'close' : bead.children === 'none' ? undefined : 'split';
}

/** A session without a bead is judged as a bead that nothing has changed. */
export const UNCHANGED: BeadAfterRun = {
  ours: true,
  blocked: false,
  children: 'none',
  asking: false,
  answered: false,
  relabelled: false,
  unseen: false,
};

function failureIn({ worker = 'its worker' }: Pick<Run, 'worker'>, ending: Conclusion): Failure | undefined {
  if (ending.kind === 'lost')
    return { class: 'environment_blocker', message: `The run was lost: ${worker} fell silent.` };
  if (ending.kind === 'returned') return { class: 'environment_blocker', message: ending.reason };
  return ending.kind === 'failed' ? ending.failure : undefined;
}

/** The first line that fits wins. */
function outcomeOf(run: Ended, ending: Conclusion, bead: BeadAfterRun, failure?: Failure): AgentsOutcome {
  const closing = run.closeReason !== undefined;
  if (run.cancelledBy !== undefined || !bead.ours) return 'cancelled';
  const pending = pendingOutcomeOf(run, bead);
  // The children of a split start from the merge branch, so the work that led up to it goes there.
  const hasWork = run.checkpoint ?? (pending === 'close' ? run.work : run.work?.changed);
  if (pending && hasWork && ending.kind === 'finished') return 'submitted';
  if (pending === 'close' && ending.kind === 'passed') return 'done';
  if (bead.blocked || bead.children !== 'none' || (bead.relabelled && !closing)) return 'handed-off';
  if (bead.asking || (bead.answered && !(closing && failure))) return 'waiting';
  if (failure?.pause) return 'paused';
  if (ending.kind === 'returned') return 'returned';
  // Work that is done but for a person's latest word goes back to its agent, and that is no failure.
  const overtaken = bead.unseen && closing && !failure;
  return ending.kind === 'interrupted' || overtaken ? 'interrupted' : 'failed';
}

/** Every run's outcome is decided here, with the failure that is recorded for it. */
export function decideOutcome(
  run: Ended,
  ending: Conclusion,
  bead: BeadAfterRun,
): { outcome: AgentsOutcome; failure?: Failure } {
  const failure = failureIn(run, ending);
  const outcome = outcomeOf(run, ending, bead, failure);
  if (outcome === 'failed') return { outcome, failure: failure ?? NO_CLOSE };
  return { outcome, failure: ['paused', 'handed-off', 'returned'].includes(outcome) ? failure : undefined };
}

/** The outcome, what it does to the bead, and what the fleet remembers for the bead's next run. */
export function judge(
  run: Judged,
  ending: Conclusion,
  bead: BeadAfterRun,
  past: Progress,
  now: number,
): Verdict {
  const { beadId, claim } = run;
  const { maxAttempts, backoffSeconds, limits } = claim.terms;
  const { outcome, failure } = decideOutcome(run, ending, bead);
  const lost = ending.kind === 'lost';
  const { attempts, handoffs, questions, lastFailure, retriedAt, unfinished, secondTry, conflict } = past;
  // A lost run's files never arrived, and a run that ended before its agent has none. The next starts from those before.
  const handedOn = lost || !reachedAgent(run) ? past.filesFrom : run.id;
  // A model goes on with its conversation, and so with its files. A script that has failed starts afresh.
  const filesFrom = outcome === 'failed' && !isModel(run) && !run.capped ? past.filesFrom : handedOn;
  const kept: Progress = {
    beadId,
    attempts,
    handoffs,
    questions,
    lastFailure,
    filesFrom,
    retriedAt,
    unfinished,
    secondTry,
    conflict,
    rejections: past.rejections,
  };
  const assignee = bead.relabelled ? undefined : claim.before.assignee;

  const verdict = (step: Step, progress?: Progress): Verdict => ({ outcome, failure, step, progress });
  const { conflicts, comment, checkpoint } = ending.kind === 'returned' ? ending : {};
  const release = (progress: Progress): Verdict =>
    verdict({ action: 'release', assignee, comment }, progress);
  const park = (why: string, progress: Progress): Verdict => {
    const reason = clip(why, MAX_REASON);
    return verdict(
      { action: 'park', assignee, comment: parkingComment(beadId, reason) },
      { ...progress, hold: 'parked', reason },
    );
  };

  switch (outcome) {
    case 'cancelled': {
      if (!bead.ours) return verdict({ action: 'none' }, kept);
      const reason = `Cancelled by ${run.cancelledBy ?? 'a person'}.`;
      const halfSplit = { ...kept, unfinished: true, lastFailure: `${UNFINISHED} ${reason}` } as const;
      return park(reason, bead.children === 'none' ? kept : halfSplit);
    }
    case 'submitted':
      return verdict({ action: 'keep' }, { ...kept, hold: 'landing', claim });
    case 'done':
      return verdict({ action: 'close', comment: run.capped });
    case 'handed-off': {
      const next: Progress = { ...kept, handoffs: handoffs + 1, lastFailure: undefined, conflict: undefined };
      if (bead.children !== 'none') {
        const fault =
          run.capped ??
          failure?.message ??
          (ending.kind === 'interrupted' ? 'The run was interrupted.' : undefined) ??
          (bead.unseen ? 'There was news on the bead that it had not seen.' : undefined);
        if (!fault) return release({ ...next, hold: 'split', claim, unfinished: undefined });
        Object.assign(next, { unfinished: true, lastFailure: clip(`${UNFINISHED} ${fault}`, MAX_REASON) });
      }
      if (run.capped) return park(run.capped, next);
      return next.handoffs < limits.handoffs
        ? release(next)
        : park(`It has been handed on ${plural(next.handoffs, 'time')}.`, next);
    }
    case 'waiting': {
      const next = { ...kept, questions: questions + 1 };
      if (next.questions >= limits.questions)
        return park(`Its agents have asked ${plural(next.questions, 'question')}.`, next);
      return verdict({ action: 'keep' }, { ...next, hold: 'waiting', claim });
    }
    case 'paused':
    case 'interrupted':
      return release(kept);
    case 'returned': {
      const turn = conflicts
        ? ({ hold: 'conflict', conflict: { files: conflicts, at: conflict?.at ?? now } } as const)
        : { conflict: undefined };
      const lastFailure = clip(failure?.message ?? '', MAX_REASON);
      return release({ ...kept, ...turn, lastFailure, checkpoint });
    }
    case 'failed': {
      const reason = clip(failure?.message ?? '', MAX_REASON);
      // What sent the bead back still has to be mended, and a lost run has nothing to add to that.
      const toMend = (lost ? lastFailure : undefined) ?? reason;
      const next = { ...kept, attempts: attempts + Number(!run.onRedTip), lastFailure: toMend };
      if (run.capped) return park(run.capped, next);
      if (run.onRedTip) return release(next);
      if (next.attempts >= maxAttempts)
        return park(`${plural(next.attempts, 'attempt')} failed. The last: ${reason}`, next);
      // A lost run has already waited out its lease.
      const delay = lost
        ? 0
        : Math.min(
            backoffSeconds * SECOND * 2 ** attempts,
            Math.max(MAX_BACKOFF_MS, backoffSeconds * SECOND),
          );
      return release(delay > 0 ? { ...next, hold: 'backoff', reason, dueAt: Math.round(now + delay) } : next);
    }
  }
}
