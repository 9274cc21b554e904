import type { AgentMap } from '../config/agent-map.ts';
import { dailyAllowance } from '../config/budget.ts';
import { NO_SPEND } from '../domain/spend.ts';
import type { Store } from '../store/store.ts';
import type { Tally } from '../store/view/view.ts';
import { confinementOf } from './confinement.ts';
import { onResumeOf } from './money.ts';
import type { RoleStatus } from './schemas.ts';
import { roleVersion } from './versions.ts';

function readyByRole(agentMap: AgentMap, tallies: Tally[]): Map<string, number> {
  const ready = new Map<string, number>();
  for (const tally of tallies.filter(({ state, leaf }) => state === 'ready' && leaf))
    for (const { role } of agentMap.route(tally)) ready.set(role, (ready.get(role) ?? 0) + tally.count);
  return ready;
}

export function roleStatuses(store: Store, agentMap: AgentMap | undefined, tallies: Tally[]): RoleStatus[] {
  if (!agentMap) return [];
  const ready = readyByRole(agentMap, tallies);
  const [pauses, states] = [store.roles.pauses(agentMap), store.roles.all()];
  const running = store.runs.liveByRole();
  const [spent, countedOf] = [store.roles.spentToday(), store.roles.countedToday()];
  const jobs = store.mergeQueues.all().flatMap((queue) => queue.jobs);
  const workers = Map.groupBy(store.workers.alive(), ({ role }) => role);
  return [...agentMap.roles].map(([role, agents]) => {
    const [pause, budget, counted] = [pauses.get(role), dailyAllowance(agents), countedOf(role)];
    return {
      role,
      version: roleVersion(role, pause, states.get(role)),
      runner: agents[0]?.runner ?? 'sim',
      labels: agents.map(({ label }) => label),
      ready: ready.get(role) ?? 0,
      running: running.get(role) ?? 0,
      checking: jobs.filter((job) => job.role === role && job.kind !== 'follow').length,
      replicas: workers.get(role)?.length ?? 0,
      slots: workers.get(role)?.reduce((sum, { slots }) => sum + slots, 0) ?? 0,
      pause,
      onResume: pause && onResumeOf(pause, budget, counted),
      today: spent.get(role) ?? NO_SPEND,
      counted,
      budget,
      sandbox: confinementOf(agents, workers.get(role)?.flatMap(({ boundary }) => boundary ?? []) ?? []),
    };
  });
}
