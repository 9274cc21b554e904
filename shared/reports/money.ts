// What an action may cost, so that a person can be told before they take it.
import type { AgentMap, Routable } from '../config/agent-map.ts';
import { runAllowance } from '../config/budget.ts';
import type { Pause, Spend } from '../domain/schemas/fleet.ts';
import type { Allowance } from '../domain/schemas/policy.ts';
import type { NextRun, OnResume } from './schemas.ts';

/** The limits under which a bead would run. Undefined if no role takes it. */
export function nextRunOf(agentMap: AgentMap | undefined, bead: Routable): NextRun | undefined {
  // A closed bead keeps the assignee who closed it, and loses them when it is reopened.
  const [agent] = [...(agentMap?.route(bead) ?? []), ...(agentMap?.route({ labels: bead.labels }) ?? [])];
  return agent && { role: agent.role, perRun: runAllowance(agent), perBead: agent.budget.perBead ?? {} };
}

/** What a paused role may spend today once it is resumed by name. */
export function onResumeOf({ kind }: Pause, budget: Allowance, counted: Spend): OnResume {
  if (kind === 'budget') return { fresh: true, allowance: budget };
  const left = Object.entries(budget).map(([measure, limit]): [string, number] => [
    measure,
    Math.max(0, limit - counted[measure as keyof Allowance]),
  ]);
  return { fresh: false, allowance: Object.fromEntries(left) };
}
