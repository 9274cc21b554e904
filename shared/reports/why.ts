// One plain answer to "why is this bead not running?", with the next thing to do.
import type { AgentMap } from '../config/agent-map.ts';
import { obstacleToFleet } from '../store/obstacles.ts';
import type { Store } from '../store/store.ts';
import { requireStanding, type View } from '../store/view/view.ts';
import { plural } from '../support/text.ts';
import type { Why } from './schemas.ts';
import { explainObstacle } from './why-obstacle.ts';
import { explainQueue } from './why-queue.ts';

export type { Why };

export const WHY_CODES = [
  'closed',
  'running',
  'landing',
  'review',
  'pull-request',
  'conflict',
  'red-base',
  'waiting',
  'claimed',
  'parked',
  'set-aside',
  'not-work',
  'blocked',
  'deferred',
  'children',
  'assigned',
  'unrouted',
  'held',
  'paused',
  'backoff',
  'no-worker',
  'slots-full',
  'starting',
] as const;

/** The beads that hold this one back, each held back by the next. */
export function chainOfBlockers(view: View, id: string): string[] {
  const chain = new Set([id]);
  for (const link of chain) {
    if (obstacleToFleet(view.db, link) !== 'blocked') break;
    const next = view.blockers(link)[0] ?? view.heldAncestor(link);
    if (next) chain.add(next);
  }
  return [...chain].slice(1);
}

function explainOne(store: Store, agentMap: AgentMap | undefined, id: string): Why {
  const standing = requireStanding(store.view, id);
  const obstacle = obstacleToFleet(store.db, id);
  return obstacle
    ? explainObstacle(obstacle, store, agentMap, standing)
    : explainQueue(store, agentMap, standing.bead);
}

export function whyOf(store: Store, agentMap: AgentMap | undefined, id: string): Why {
  return store.db.snapshot(() => {
    const chain = chainOfBlockers(store.view, id);
    const root = chain.at(-1);
    const cause = explainOne(store, agentMap, root ?? id);
    if (root === undefined) return cause;
    const through = chain.length > 1 ? `, and through ${plural(chain.length - 1, 'bead')} for ${root}` : '';
    return {
      code: 'blocked',
      summary: `${id} waits for ${chain[0] ?? root}${through}. ${cause.summary}`,
      next: cause.next,
      chain,
    };
  });
}
