// With `answeredBy`, a question becomes a small bead for that role, whose close reason is the answer.
import { STAMP } from '../../../shared/domain/bead.ts';
import { FLEET_ACTOR } from '../../../shared/domain/claim.ts';
import type { BeadRun } from '../../../shared/domain/run.ts';
import { bodyOf, openQuestions, tagged } from '../../../shared/domain/thread.ts';
import type { Progress } from '../../../shared/store/progress.ts';
import { requireStanding } from '../../../shared/store/view/view.ts';
import { clip, oneLine, shellWord } from '../../../shared/support/text.ts';
import { commentOnce, memorize, recall } from '../request-log.ts';
import type { WritableStore } from '../writable-store.ts';
import { creationLimit } from './creation-limit.ts';

const TITLE_LENGTH = 100;
/** Below the 64 KB that bd holds in a description, also where a character takes three bytes. */
const MAX_FORWARDED_TEXT = 20_000;
const MAX_LOGGED_TEXT = 4000;

const questionRequest = (runId: string): string => `${runId}-question`;

/** Past the limits on new beads, or if the role would answer itself, the question waits for a person instead. */
export async function forwardQuestion(
  store: WritableStore,
  { id: runId, beadId, role, claim }: BeadRun,
): Promise<void> {
  const { db, ledger, view, progress } = store;
  const answerer = (await store.agentMap())?.firstAgent(claim.terms.answeredBy ?? '');
  const question = openQuestions(view.thread(beadId)).map(bodyOf).join('\n\n');
  const request = questionRequest(runId);
  if (!answerer || answerer.role === role || !question) return;
  if (recall(db, request)) await ledger.refreshMadeBy(request);
  else if (creationLimit(store, claim)) return;
  memorize(db, request, true);

  const { title, priority } = requireStanding(view, beadId).bead;
  const description = [
    `${claim.actor} is working on ${beadId} (${title}) and asks:`,
    clip(question, MAX_FORWARDED_TEXT),
    ...(question.length > MAX_FORWARDED_TEXT ? [`Read the rest with: bd comments ${shellWord(beadId)}`] : []),
    'Close this bead with your answer as the reason. It is passed on word for word.',
  ].join('\n\n');
  const bead = await ledger.create(
    {
      title: `Question on ${beadId}: ${oneLine(question, TITLE_LENGTH)}`,
      description,
      labels: [answerer.label],
      priority,
      type: 'task',
      links: [{ target: beadId, type: 'discovered-from' }],
      metadata: { [STAMP.request]: request, [STAMP.origin]: runId },
    },
    claim.actor,
  );
  progress.set({ ...progress.get(beadId), questionBead: bead.id });
}

/** Called once `forwardQuestion` has had its turn, so that each event says whether it is a person who must answer. */
export function logQuestions({ eventLog, view }: WritableStore, { id: runId, beadId }: BeadRun): void {
  const forwardedTo = view.madeByRequest(questionRequest(runId))?.id;
  for (const question of openQuestions(view.thread(beadId))) {
    const text = clip(bodyOf(question), MAX_LOGGED_TEXT);
    eventLog.append({ type: 'question', beadId, runId, text, forwardedTo });
  }
}

export function answersToRelay({ progress }: WritableStore): Progress[] {
  return progress.held(
    'waiting',
    `b.asking AND (SELECT state FROM beads WHERE id = p.doc ->> 'questionBead') = 'done'`,
  );
}

export async function relayAnswer(
  store: WritableStore,
  { beadId, questionBead = '' }: Progress,
): Promise<void> {
  await store.ledger.refresh([beadId]);
  await store.ledger.loadThreads([beadId]);
  const { assignee = FLEET_ACTOR, close_reason: answer = '' } = requireStanding(
    store.view,
    questionBead,
  ).bead;
  if (store.view.standing(beadId)?.asking) {
    await commentOnce(store, `${questionBead} answer`, {
      id: beadId,
      text: tagged('ANSWER', answer),
      actor: assignee,
    });
  }
  store.progress.set({ ...store.progress.get(beadId), questionBead: undefined });
}
