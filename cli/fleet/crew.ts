import { startWorker, type RoleWorker } from '../../services/worker/worker.ts';
import type { ServiceContext } from '../../shared/fleet/context.ts';
import type { Lifetime } from './lifetime.ts';

/** Keeps one worker for each role in the map, as the map changes. */
export function startCrew(context: ServiceContext, lifetime: Lifetime): void {
  const { roster } = context;
  const workers = new Map<string, RoleWorker>();
  const leaving: Promise<void>[] = [];
  const wanted = (): Map<string, () => RoleWorker> => {
    const starters = new Map<string, () => RoleWorker>();
    for (const [role, [lead]] of roster.team.roles) {
      if (lead?.runner !== 'hwlab') starters.set(`worker ${role}`, () => startWorker(context, role));
    }
    return starters;
  };
  const adjust = (starters: Map<string, () => RoleWorker>): void => {
    for (const [name, worker] of workers) {
      if (starters.has(name)) continue;
      leaving.push(worker.stop());
      workers.delete(name);
    }
    for (const [name, start] of starters) {
      if (workers.has(name)) continue;
      const worker = start();
      workers.set(name, worker);
      lifetime.on('hurry', () => worker.interrupt());
    }
  };
  const follow = (): void => adjust(wanted());
  lifetime.stack.defer(async () => {
    roster.off('change', follow);
    adjust(new Map());
    await Promise.all(leaving);
  });
  follow();
  roster.on('change', follow);
}
