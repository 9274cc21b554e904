import { grantsOf } from '../config/grants.ts';
import type { Agent } from '../config/map-entry.ts';
import { isModel, startsProcess } from '../domain/runner-kinds.ts';
import type { Boundary } from '../domain/schemas/fleet.ts';
import { unique } from '../support/lists.ts';
import type { RoleStatus } from './schemas.ts';

const OFF = '"sandbox" is false, so the agent, setup and checks can do all that the worker\'s user can.';
const GATEWAY =
  "The OpenClaw gateway runs the agent's commands unconfined, as its own user. Only setup, hooks and checks are confined.";
const LEFT_OPEN: Record<Boundary, string | undefined> = {
  landlock: undefined,
  bubblewrap:
    "Abstract sockets, such as X11's, are open. Closing them takes Linux 6.12 with Landlock, and Perl.",
  seatbelt: 'On macOS the sandbox is untested, and leaves Unix sockets open unless it lists "hosts".',
  container:
    "The container is the only boundary. Its agents can reach Redis, the repository's .git, each other's workspaces " +
    'and processes, the keys in its environment, and any host.',
};

/** What a person should know about how far these entries are confined, on workers with these boundaries. */
export function gapsOf(agents: readonly Agent[], boundaries: Boundary[]): string[] {
  const confined = agents.filter((agent) => startsProcess(agent) && grantsOf(agent));
  return unique([
    ...(agents.some((agent) => isModel(agent) && !grantsOf(agent)) ? [OFF] : []),
    ...(confined.some(({ gateway }) => gateway) ? [GATEWAY] : []),
    ...(confined.length > 0 ? boundaries.flatMap((each) => LEFT_OPEN[each] ?? []) : []),
  ]);
}

/** Undefined for a role that starts no program. */
export function confinementOf(agents: readonly Agent[], boundaries: Boundary[]): RoleStatus['sandbox'] {
  const starters = agents.filter(startsProcess);
  if (starters.length === 0) return undefined;
  const gaps = gapsOf(agents, boundaries);
  if (!starters.some(grantsOf)) return { state: 'unconfined', gaps };
  return { state: gaps.length === 0 && starters.every(grantsOf) ? 'confined' : 'partly confined', gaps };
}
