import { startWorker, type RoleWorker } from '../../services/worker/worker.ts';
import { followRoles } from '../../shared/config/live-agent-map.ts';
import type { ServiceContext } from '../../shared/service-context.ts';
import type { Lifetime } from './lifetime.ts';

/** Keeps one worker for each role in the map, as the map changes. */
export function startWorkers(context: ServiceContext, lifetime: Lifetime): void {
  const start = (role: string): RoleWorker => {
    const worker = startWorker(context, role);
    lifetime.on('hurry', () => worker.interrupt());
    return worker;
  };
  lifetime.stack.add(followRoles(context.liveMap, (agentMap) => agentMap.workerRoles, start));
}
