import { traceEvent, type Run } from '../../../shared/domain/run.ts';
import { requireId, SESSION_ROLE } from '../../../shared/domain/session.ts';
import type { Input } from '../../../shared/protocol/catalog.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { newId } from '../../../shared/support/ids.ts';
import { oneLine } from '../../../shared/support/text.ts';
import { started } from '../scheduling/claim.ts';
import type { WritableStore } from '../writable-store.ts';
import { checkText } from './rules.ts';

export function createSession(
  { db, runs, events }: WritableStore,
  { id = newId('agt'), ...session }: Input<'createSession'>,
): Run {
  requireId('agt', id);
  requireId('prj', session.projectId);
  checkText('goal', session.goal);
  const created = traceEvent('create', `Created in ${session.projectId}: ${oneLine(session.goal)}`);
  const run: Run = {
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
  };
  db.durably(() => {
    if (runs.get(id)) throw new RouseError('conflict', `The session ${id} already exists.`);
    runs.add(run);
  });
  events.emit('change');
  return run;
}

export function startSession(
  { db, runs }: WritableStore,
  { runId, worker, skills }: Input<'startSession'>,
): Run {
  return db.transaction(() => {
    const waiting = runs.require(runId);
    if (waiting.state !== 'created')
      throw new RouseError(
        'conflict',
        `The session ${runId} was already claimed by ${waiting.worker ?? 'a person'}.`,
      );
    const run = started(waiting, worker, skills);
    runs.save(run);
    runs.renew([runId]);
    return run;
  });
}

export function waitingSessions({ runs }: WritableStore): string[] {
  return runs.list({ live: true }).flatMap(({ id, state }) => (state === 'created' ? id : []));
}
