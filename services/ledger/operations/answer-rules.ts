// An agent's question is answered by a person, or by another role that its `answeredBy` names.
// Any other agent could be acting on the asker's words: in a bead that it made, or in one that it edited.
import type { BeadRun } from '../../../shared/domain/run.ts';
import { openQuestions } from '../../../shared/domain/thread.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import type { WritableStore } from '../writable-store.ts';
import type { WriteContext } from './locked-write.ts';

function ownQuestion(id: string): RouseError {
  return new RouseError(
    'refused',
    `The question on ${id} is your own role's, so you may not answer it. It waits for someone else.`,
  );
}

/** For a comment that is an answer, and so would settle every open question on the bead. */
export async function requireMayAnswer(
  store: WritableStore,
  { run, repeat }: WriteContext,
  id: string,
): Promise<void> {
  if (!run) return;
  await store.ledger.loadThreads([id]);
  const questions = openQuestions(store.view.thread(id));
  // bd keeps a comment's time in whole seconds, so an answer sent just ahead of a question could sort after it.
  if (questions.length === 0 && !repeat)
    throw new RouseError('refused', `${id} has no open question to answer.`);
  const agents = (await store.agentMap())?.agents ?? [];
  for (const { author } of questions) {
    const askers = agents.filter(({ actor }) => actor === author);
    if (author === run.claim.actor || askers.some(({ role }) => role === run.role)) throw ownQuestion(id);
    if (askers.length > 0 && !askers.some(({ answeredBy }) => answeredBy === run.role))
      throw new RouseError(
        'refused',
        `The question on ${id} is for a person, or for the role in the answeredBy of ${author}.`,
      );
  }
}

/**
 * The close reason of a forwarded question's bead is relayed as the answer. So only the agent that holds
 * that bead may change it, link to it or close it, and not if it is of the role that asked.
 */
export async function protectQuestionBeads(
  store: WritableStore,
  run: BeadRun,
  ids: readonly string[],
): Promise<void> {
  for (const { beadId, questionBead, claim } of store.progress.held('waiting')) {
    if (questionBead === undefined || !ids.includes(questionBead)) continue;
    if ((await store.agentMap())?.agent(claim?.label ?? '')?.role === run.role) throw ownQuestion(beadId);
    if (questionBead !== run.beadId)
      throw new RouseError(
        'refused',
        `${questionBead} carries the question on ${beadId}. Only the agent that answers it may change it.`,
      );
  }
}
