import { traceEvent, type Run } from '../../../shared/domain/run.ts';
import { requireId, SESSION_ROLE } from '../../../shared/domain/session.ts';
import type { Input } from '../../../shared/protocol/catalog.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { newId } from '../../../shared/support/ids.ts';
import { oneLine } from '../../../shared/support/text.ts';
import { started } from '../scheduling/claim.ts';
import { sessionsOnHold } from '../scheduling/sessions-on-hold.ts';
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

export async function startSession(
  store: WritableStore,
  { runId, worker, skills }: Input<'startSession'>,
): Promise<Run> {
  const { db, runs } = store;
  const isHeld = sessionsOnHold(store, await store.agentMap());
  return db.transaction(() => {
    const waiting = runs.require(runId);
    if (waiting.state !== 'created')
      throw new RouseError(
        'conflict',
        `The session ${runId} was already claimed by ${waiting.worker ?? 'a person'}.`,
      );
    if (isHeld(waiting))
      throw new RouseError('conflict', `The session ${runId} waits, since its role is paused.`);
    const run = started(waiting, worker, skills);
    runs.save(run);
    runs.renew([runId]);
    return run;
  });
}

export async function waitingSessions(store: WritableStore): Promise<string[]> {
  const isHeld = sessionsOnHold(store, await store.agentMap());
  return store.runs
    .list({ live: true })
    .flatMap((run) => (run.state === 'created' && !isHeld(run) ? run.id : []));
}
