// Why a bead with no obstacle has not started: its routing, its role's pause, or the workers.
import type { AgentMap } from '../config/agent-map.ts';
import type { Bead } from '../domain/bead.ts';
import { TRIAGE_LABEL } from '../domain/labels.ts';
import { agentsToWake, candidate } from '../store/startable.ts';
import type { Store } from '../store/store.ts';
import { sentence, shellWord } from '../support/text.ts';
import { span } from '../support/time.ts';
import { explainTipWatch } from './why-landing.ts';
import type { Why } from './why.ts';

/** For a bead that wakes no agent. */
export function explainUnrouted(agentMap: AgentMap | undefined, { id, assignee, labels = [] }: Bead): Why {
  if (!agentMap)
    return {
      code: 'unrouted',
      summary: `${id} is ready, but there is no agent map.`,
      next: 'Write one: rouse init',
    };
  if (assignee) {
    return {
      code: 'assigned',
      summary: `${id} is assigned to ${assignee}, who is not in the agent map.`,
      next: 'Unassign it for the fleet to take it.',
    };
  }
  const missing =
    labels.length > 0
      ? `its labels (${labels.join(', ')})`
      : `${TRIAGE_LABEL}, which triages beads without labels`;
  return {
    code: 'unrouted',
    summary: `${id} is ready, but the agent map has no entry for ${missing}.`,
    next: 'Add an entry to the map, or relabel the bead.',
  };
}

export function explainQueue(store: Store, agentMap: AgentMap | undefined, bead: Bead): Why {
  const { id } = bead;
  const startable = candidate(store, id, true);
  const agents = agentMap && startable ? agentsToWake(agentMap, startable) : [];
  const roles = agents.map(({ role }) => role);
  if (!agentMap || roles.length === 0) return explainUnrouted(agentMap, bead);

  const pauses = store.roles.pauses(agentMap);
  const working = roles.filter((role) => !pauses.has(role));
  const [role = ''] = working.length > 0 ? working : roles;
  const pause = pauses.get(role);
  if (pause) {
    const again = pause.until ? ` It tries again in ${span(pause.until - Date.now())}.` : '';
    return {
      code: 'paused',
      summary: `${id} is ready, but ${role} is paused. ${sentence(pause.reason)}${again}`,
      next: `Resume it: rouse resume ${shellWord(role)}`,
    };
  }
  const watched = explainTipWatch(
    store,
    agentMap,
    id,
    agents.find((agent) => agent.role === role),
  );
  if (watched) return watched;
  const slots = store.workers
    .alive()
    .reduce((sum, worker) => sum + (working.includes(worker.role) ? worker.slots : 0), 0);
  if (slots === 0)
    return {
      code: 'no-worker',
      summary: `${id} is ready, but no ${role} worker is running.`,
      next: 'Start the fleet: rouse up',
    };
  const live = store.runs.liveByRole();
  if (working.reduce((sum, name) => sum + (live.get(name) ?? 0), 0) < slots)
    return { code: 'starting', summary: `${id} is ready, and ${role} is about to start it.` };
  const summary = `${id} is ready, but ${role} has no free slot: it has ${slots}, all busy.`;
  return { code: 'slots-full', summary, next: `Wait, raise the role's concurrency, or add a worker.` };
}
