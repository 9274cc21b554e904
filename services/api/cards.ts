import type { AgentMap } from '../../shared/config/agent-map.ts';
import { isUnrouted } from '../../shared/reports/inbox.ts';
import type { Store } from '../../shared/store/store.ts';
import type { Standing } from '../../shared/store/view/view.ts';
import type { Card } from './schemas/beads.ts';

/** A bead as lists show it. */
export function cardOf(
  { progress }: Store,
  agentMap: AgentMap,
  { bead, state, asking, family }: Standing,
): Card {
  const { id, title, status, priority, issue_type, assignee, labels = [], created_at, closed_at } = bead;
  return {
    id,
    title,
    status,
    state,
    priority,
    issue_type,
    assignee,
    labels,
    created_at,
    closed_at,
    asking: Boolean(asking) && state !== 'done',
    parked: status === 'blocked' && progress.get(id).hold === 'parked',
    unrouted: isUnrouted(agentMap, {
      state,
      labels,
      assignee: assignee ?? '',
      leaf: family === 'none' ? 1 : 0,
    }),
  };
}
