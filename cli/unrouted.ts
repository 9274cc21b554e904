// Warns of a mistyped label when it is typed, so that its bead does not lie untouched all night.
import type { Routable } from '../shared/config/agent-map.ts';
import type { CommandContext } from './connect.ts';
import { printMessage } from './output/print.ts';

/** `subject` names the beads that no agent takes. Without a map that can be read, it says nothing. */
export async function warnOfUnrouted<T extends Routable>(
  { store }: CommandContext,
  beads: T[],
  subject: (unrouted: T[]) => string,
): Promise<void> {
  const agentMap = await store?.agentMap().catch(() => undefined);
  if (!agentMap) return;
  const unrouted = beads.filter((bead) => agentMap.route(bead).length === 0);
  const labels = agentMap.agents.map(({ label }) => label).join(', ');
  if (unrouted.length > 0)
    printMessage(`No agent will take ${subject(unrouted)}: the map's labels are ${labels}.`);
}
