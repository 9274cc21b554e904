// Puts each obstacle into words, with the next thing to do.
import type { AgentMap } from '../config/agent-map.ts';
import { claimedSince } from '../domain/bead.ts';
import type { Run } from '../domain/run.ts';
import { bodyOf, openQuestions } from '../domain/thread.ts';
import { isWork, whyNotWork } from '../domain/work.ts';
import { makerAtWork, type Obstacle } from '../store/obstacles.ts';
import type { Progress } from '../store/progress.ts';
import type { Store } from '../store/store.ts';
import type { Standing, View } from '../store/view/view.ts';
import { headline, oneLine, sentence, shellWord } from '../support/text.ts';
import { span } from '../support/time.ts';
import { explainPullRequest } from './pull-requests.ts';
import { explainConflictTurn, explainLanding } from './why-landing.ts';
import { explainQueue, explainUnrouted } from './why-queue.ts';
import type { Why } from './why.ts';

const ago = (time: string): string => span(Date.now() - Date.parse(time));

function explainRun(id: string, run: Run): Why {
  if (run.state === 'created') {
    const summary = `${id} has the HWLAB session ${run.id}, which waits for a worker.`;
    return { code: 'no-worker', summary, next: 'Start one: rouse serve hwlab-agent-worker' };
  }
  const doing = run.outcome
    ? `has ended as ${run.outcome}, which is being written to the ledger`
    : `has been running for ${ago(run.createdAt)}`;
  return {
    code: 'running',
    summary: `${id} ${doing} (${run.role}, attempt ${run.attempt}).`,
    next: `Follow it: rouse logs -f ${shellWord(id)}`,
  };
}

function explainQuestion(view: View, { beadId: id, claim, questionBead }: Progress): Why {
  const question = sentence(openQuestions(view.thread(id)).map(bodyOf).join(' '));
  const forwarded = questionBead
    ? ` It has been put to ${claim?.terms.answeredBy ?? 'another role'} as ${questionBead}.`
    : '';
  return {
    code: 'waiting',
    summary: `${id} waits for an answer: ${question}${forwarded}`,
    next: `Answer it: rouse answer ${shellWord(id)} "..."`,
  };
}

function explainChildren(view: View, { beadId: id, hold, unfinished }: Progress): Why {
  const open = view
    .list({ parent: id })
    .filter(({ state, bead }) => state !== 'done' && isWork(bead))
    .map(({ bead }) => bead.id);
  const ending =
    hold === 'split'
      ? 'It closes with the last of them.'
      : unfinished
        ? 'Its agent then gets it back, since the run that split it did not end well.'
        : 'A bead with children is not work, and is left for you to close.';
  const children =
    open.length > 0
      ? `waits for its open children: ${oneLine(open.reverse().join(', '))}`
      : 'has children, all closed';
  return {
    code: 'children',
    summary: `${id} ${children}. ${ending}`,
    next: open[0] ? `See: rouse why ${shellWord(open[0])}` : `Close it: rouse done ${shellWord(id)}`,
  };
}

export function explainObstacle(
  obstacle: Obstacle,
  store: Store,
  agentMap: AgentMap | undefined,
  { bead }: Standing,
): Why {
  const { view } = store;
  const { id, status } = bead;
  const progress = store.progress.get(id);
  const reason = sentence(headline(progress.reason ?? ''));
  // These two pass by themselves, so a missing route is the more useful thing to say.
  if ((obstacle === 'held' || obstacle === 'backoff') && !agentMap?.route(bead).length)
    return explainUnrouted(agentMap, bead);

  switch (obstacle) {
    case 'closed':
      return {
        code: 'closed',
        summary: `${id} is closed: ${sentence(bead.close_reason ?? 'no reason was given')}`,
      };
    case 'running':
      return explainRun(id, store.runs.openOn(id) as Run);
    case 'landing':
      return explainPullRequest(store, id) ?? explainLanding(store, id);
    case 'conflict':
      return explainConflictTurn(progress);
    case 'claimed': {
      const holder = bead.assignee ?? 'someone';
      const summary = `${id} was claimed by ${holder} ${ago(claimedSince(bead))} ago. The fleet leaves other people's claims alone.`;
      return { code: 'claimed', summary, next: `Ask ${holder} to finish or release it.` };
    }
    case 'waiting':
      return explainQuestion(view, progress);
    case 'blocked-since-asking':
      return {
        code: 'blocked',
        summary: `${id} has its answer, but has since been given blockers or children.`,
        next: `See them: rouse show ${shellWord(id)}`,
      };
    case 'parked':
      return {
        code: 'parked',
        summary: `${id} is parked. ${reason}`,
        next: `Put the cause right (see rouse logs ${shellWord(id)}), then: rouse retry ${shellWord(id)}`,
      };
    case 'not-work':
      return { code: 'not-work', summary: `${whyNotWork(bead)}.` };
    case 'set-aside':
      return {
        code: 'set-aside',
        summary: `${id} has been given the status ${status}.`,
        next: `Reopen it: rouse retry ${shellWord(id)}`,
      };
    case 'blocked':
      // The caller has followed the blockers to their end, so one that is left leads back into the chain.
      return view.blockers(id).length > 0
        ? { code: 'blocked', summary: `${id} is in a cycle of dependencies.`, next: 'Remove one of them.' }
        : { code: 'deferred', summary: `${id} is deferred until ${bead.defer_until ?? 'later'}.` };
    case 'assigned':
      return explainUnrouted(agentMap, bead);
    case 'children':
      return explainChildren(view, progress);
    case 'held': {
      const maker = makerAtWork(store.db, id) ?? id;
      return {
        code: 'held',
        summary: `${id} starts when the agent that created it has done with ${maker}.`,
        next: `See where that stands: rouse why ${shellWord(maker)}`,
      };
    }
    case 'backoff': {
      const left = (progress.dueAt ?? 0) - Date.now();
      // A running ledger service lifts a backoff as soon as it is due.
      if (left <= 0) return explainQueue(store, agentMap, bead);
      const summary = `${id} is tried again in ${span(left)}. Attempt ${progress.attempts} failed: ${reason}`;
      return { code: 'backoff', summary, next: `Try it now: rouse retry ${shellWord(id)}` };
    }
  }
}
