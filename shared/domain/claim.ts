import { stampOf, type Bead } from './bead.ts';
import type { Claim } from './run.ts';

/** Whether the bead is still under this claim of the fleet's. The actor's name alone proves nothing. */
export function isOurs(bead: Bead | undefined, { stamp, actor }: Claim): boolean {
  return bead?.status === 'in_progress' && bead.assignee === actor && stampOf(bead, 'claim') === stamp;
}

/** The actor under whose name Rouse itself writes to the ledger. */
export const FLEET_ACTOR = 'rouse';
