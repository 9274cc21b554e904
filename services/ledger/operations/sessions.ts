// An HWLAB session is a run that waits, between its creation and its start, for any of the HWLAB workers.
import { traceEvent, type Run, type Session, type Skills } from '../../../shared/domain/run.ts';
import { requireId, SESSION_ROLE } from '../../../shared/domain/session.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { newId } from '../../../shared/support/ids.ts';
import { oneLine } from '../../../shared/support/text.ts';
import { memorize, recall } from '../request-log.ts';
import { started } from '../scheduling/claim.ts';
import type { WritableStore } from '../writable-store.ts';
import { checkText } from './rules.ts';

/** A session that has no bead. */
export function createSession(
  { db, runs, events }: WritableStore,
  { id = newId('agt'), ...session }: Session & { id?: string },
  { request }: Caller,
): Run {
  requireId('agt', id);
  requireId('prj', session.projectId);
  checkText('goal', session.goal);
  const created = traceEvent('create', `Created in ${session.projectId}: ${oneLine(session.goal)}`);
  const run = db.durably(() => {
    const earlier = recall<string>(db, request);
    if (earlier) return runs.require(earlier);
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
    return runs.require(id);
  });
  events.emit('change');
  return run;
}

/** Of workers that race for a session, one wins. */
export function startSession(
  { db, runs }: WritableStore,
  { runId, worker, skills }: { runId: string; worker: string; skills: Skills },
  { request }: Caller,
): Run {
  return db.transaction(() => {
    const run = runs.require(runId);
    if (recall(db, request)) return run;
    if (run.state !== 'created')
      throw new RouseError(
        'conflict',
        `The session ${runId} was already claimed by ${run.worker ?? 'a person'}.`,
      );
    memorize(db, request, true);
    runs.save(started(run, worker, skills));
    runs.renew([runId]);
    return runs.require(runId);
  });
}

export function waitingSessions({ runs }: WritableStore, _: object): string[] {
  return runs.list({ live: true }).flatMap(({ id, state }) => (state === 'created' ? id : []));
}
