// An HWLAB session is a run that waits, between its creation and its start, for any of the HWLAB workers.
import type { Books } from '../books/books.ts';
import { memorize, recall } from '../books/requests.ts';
import { started } from '../fleet/claim.ts';
import { checkText } from '../ledger/rules.ts';
import { traceEvent, type Run, type Session, type Skills } from '../runs/run.ts';
import { demandId, SESSION_ROLE } from '../runs/session.ts';
import { RouseError } from '../support/errors.ts';
import { newId } from '../support/ids.ts';
import { oneLine } from '../support/text.ts';
import type { Caller } from './line.ts';

/** A session that has no bead. */
export function createSession(
  { db, runs, events }: Books,
  { id = newId('agt'), ...session }: Session & { id?: string },
  { request }: Caller,
): Run {
  demandId('agt', id);
  demandId('prj', session.projectId);
  checkText('goal', session.goal);
  const created = traceEvent('create', `Created in ${session.projectId}: ${oneLine(session.goal)}`);
  const run = db.durably(() => {
    const earlier = recall<string>(db, request);
    if (earlier) return runs.demand(earlier);
    if (runs.get(id)) throw new RouseError('conflict', `The session ${id} already exists.`);
    runs.add({
      id,
      role: SESSION_ROLE,
      runner: 'hwlab',
      attempt: 1,
      state: 'created',
      session,
      createdAt: created.at,
      waitMs: 0,
      trace: [created],
      artifacts: [],
      reports: 0,
      evidence: [],
    });
    memorize(db, request, id);
    return runs.demand(id);
  });
  events.emit('change');
  return run;
}

/** Of workers that race for a session, one wins. */
export function startSession(
  { db, runs }: Books,
  { runId, worker, skills }: { runId: string; worker: string; skills: Skills },
  { request }: Caller,
): Run {
  return db.transaction(() => {
    const run = runs.demand(runId);
    if (recall(db, request)) return run;
    if (run.state !== 'created')
      throw new RouseError(
        'conflict',
        `The session ${runId} was already claimed by ${run.worker ?? 'a person'}.`,
      );
    memorize(db, request, true);
    runs.save(started(run, worker, skills));
    runs.renew([runId]);
    return runs.demand(runId);
  });
}

export function waitingSessions({ runs }: Books, _: object): string[] {
  return runs.list({ live: true }).flatMap(({ id, state }) => (state === 'created' ? id : []));
}
