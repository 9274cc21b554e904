// What a bead's next run is told of its past, within bounds.
import type { Comment } from '../../../shared/domain/bead.ts';
import type { BeadRun, Run } from '../../../shared/domain/run.ts';
import { isModel } from '../../../shared/domain/runner-kinds.ts';
import { kindOf } from '../../../shared/domain/thread.ts';
import type { Briefing } from '../../../shared/protocol/grant.ts';
import { transcriptOf } from '../../../shared/reports/output.ts';
import type { Store } from '../../../shared/store/store.ts';
import { clip } from '../../../shared/support/text.ts';
import { MAX_COMMENT_SHOWN } from './news.ts';
import { eventText } from './transcript-text.ts';

const MAX_COMMENTS = 200;
const THREAD_CHARACTERS = 100_000;
const RUNS_LOOKED_AT = 50;
const RUNS_TOLD = 5;
const WORDS_OF_A_RUN = 1500;
const RECAP_CHARACTERS = 12_000;

/** As many comments as fit: first what people told the agent, and then the newest. */
export function boundedThread({ view }: Store, beadId: string, total: number): Comment[] {
  const latest = view.threadPart(beadId, Math.max(0, total - MAX_COMMENTS), MAX_COMMENTS, MAX_COMMENT_SHOWN);
  const isTold = (comment: Comment): number => Number(kindOf(comment) === 'TELL');
  const kept = new Set<Comment>();
  let room = THREAD_CHARACTERS;
  for (const comment of [...latest].reverse().sort((a, b) => isTold(b) - isTold(a))) {
    room -= comment.text.length;
    if (room < 0) break;
    kept.add(comment);
  }
  return latest.filter((comment) => kept.has(comment));
}

/** The end of a run's transcript, in whole events. */
function recapOf(store: Store, run: Run): string {
  const { events } = transcriptOf(store, run.id, { before: Number.MAX_SAFE_INTEGER });
  let recap = '';
  for (const event of events.filter(({ type }) => !['output', 'thought', 'check'].includes(type)).reverse()) {
    const text = eventText(event);
    if (recap.length + text.length > RECAP_CHARACTERS) return `[Earlier steps are left out.]\n${recap}`;
    recap = text + recap;
  }
  return recap;
}

/** A model that met an outage before its first step has done nothing worth telling. */
function didSomething({ outcome, reports, toolCalls = 0, text }: Run): boolean {
  return reports > 0 && (outcome !== 'paused' || toolCalls > 0 || text !== undefined);
}

/** The conversation of the agent's own last run, however that ended. */
function conversationFor(run: BeadRun, past: Run[]): Briefing['conversation'] {
  const last = past.find(
    (other) => other.claim?.label === run.claim.label && other.conversation !== undefined,
  );
  if (last?.runner !== run.runner) return undefined;
  // The conversation may itself be the fault, such as one that has grown too long.
  return last.outcome === 'failed' && last.toolCalls === 0 ? undefined : last.conversation;
}

export function historyFor(
  store: Store,
  run: BeadRun,
): Pick<Briefing, 'earlierRuns' | 'recap' | 'conversation'> {
  const past = store.runs
    .list({ beadId: run.beadId, limit: RUNS_LOOKED_AT })
    .filter(({ id }) => id !== run.id);
  const told = past.filter(didSomething).slice(0, RUNS_TOLD);
  const worked = past.find(({ toolCalls }) => toolCalls);
  const words = (text?: string): string | undefined => text && clip(text, WORDS_OF_A_RUN);
  return {
    earlierRuns: told.reverse().map(({ id, role, outcome, closeReason, failure, text }) => ({
      id,
      role,
      outcome,
      closeReason: words(closeReason),
      failure: words(failure?.message),
      text: words(text),
    })),
    recap: worked && isModel(run) ? { runId: worked.id, text: recapOf(store, worked) } : undefined,
    conversation: conversationFor(run, past),
  };
}
