import type { AgentMap } from '../../../shared/config/agent-map.ts';
import { statusOf } from '../../../shared/reports/status.ts';
import type { WritableStore } from '../writable-store.ts';
import { canProgress } from './can-progress.ts';

/** Whether a run has ended since the last `idle` event, and nothing more can move without a person. */
export function hasFallenIdle(store: WritableStore, agentMap: AgentMap): boolean {
  return (
    store.eventLog.latestOf(['run-ended', 'idle'])?.type === 'run-ended' && !canProgress(store, agentMap)
  );
}

/** Logs one `idle` event for each stretch of work. */
export function logIdle(store: WritableStore, agentMap: AgentMap): void {
  const { db, eventLog } = store;
  db.transaction(() => {
    if (!hasFallenIdle(store, agentMap)) return;
    const { questions, reviews, parked } = statusOf(store, undefined);
    const done = eventLog.beadsDoneAfter(eventLog.latestOf(['idle'])?.seq ?? 0);
    eventLog.append({ type: 'idle', done, questions, reviews, parked });
  });
}
