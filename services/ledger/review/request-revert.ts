import type { AgentMap } from '../../../shared/config/agent-map.ts';
import { lands } from '../../../shared/config/check-terms.ts';
import { agentOfClaim } from '../../../shared/config/policy.ts';
import { hasBead, traceEvent, type BeadRun } from '../../../shared/domain/run.ts';
import { runEntry } from '../../../shared/store/evidence.ts';
import { requireStanding } from '../../../shared/store/view/view.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { newId } from '../../../shared/support/ids.ts';
import { changeQueue } from '../landing/change-queue.ts';
import { submit } from '../landing/submit.ts';
import type { WritableStore } from '../writable-store.ts';

/** The newest first. A bead that was reopened has several. */
function landedRuns({ runs, view, mergeQueues }: WritableStore, beadId: string): [BeadRun, ...BeadRun[]] {
  const refuse = (why: string): RouseError =>
    new RouseError('conflict', `${beadId} cannot be reverted: ${why}.`);
  const { status } = requireStanding(view, beadId).bead;
  if (mergeQueues.submissionOf(beadId)?.submission.reverts) throw refuse('that is under way already');
  const all = runs.list({ beadId, limit: 1000 });
  const lastRevert = all.findIndex(({ outcome }) => outcome === 'reverted');
  const [last, ...earlier] = (lastRevert < 0 ? all : all.slice(0, lastRevert))
    .filter(hasBead)
    .filter(({ landing }) => landing?.commit && !landing.empty);
  if (!last)
    throw refuse(lastRevert < 0 ? 'the merge queue has landed no commit of it' : 'that has been done');
  if (status !== 'closed' || runs.openOn(beadId)) throw refuse('it is not closed');
  return [last, ...earlier];
}

/** Submits the removal of a closed bead's commits, as a run without an agent. Returns that run's id. */
export function requestRevert(
  store: WritableStore,
  agentMap: AgentMap,
  beadId: string,
  by: string,
  reason?: string,
): string {
  const landed = landedRuns(store, beadId);
  const [{ role, claim }] = landed;
  const agent = agentOfClaim(agentMap, claim);
  if (!lands(agent) || agent.deliver === 'pr')
    throw new RouseError(
      'conflict',
      `${beadId} cannot be reverted: '${claim.label}' has no merge branch in the map.`,
    );
  const commits = landed.flatMap(({ landing }) => landing?.commit ?? []);
  const created = traceEvent('create', `${by} asks to revert ${commits.join(', ')}`);
  const run: BeadRun = {
    id: newId('run'),
    beadId,
    role,
    claim,
    runner: 'command',
    attempt: 1,
    state: 'cleaned',
    outcome: 'submitted',
    reverts: { runIds: landed.map(({ id }) => id), commits, by, reason },
    createdAt: created.at,
    finishedAt: created.at,
    waitMs: 0,
    trace: [created],
    artifacts: [],
    reports: 0,
    evidence: [],
  };
  store.evidence.extend((append) => {
    run.evidence = [append(runEntry('run', run, []))];
    store.runs.add(run);
    store.runs.settle([run.id]);
    store.activity.add(run);
    submit(store, agent, run);
  });
  changeQueue(store, agentMap, { repo: agent.repo, branch: agent.merge }, () => undefined);
  return run.id;
}
